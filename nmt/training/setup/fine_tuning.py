"""Fine-tuning a Hugging Face model: its automatic settings, and fitting it into memory."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch

from nmt.architectures.base import Preset
from nmt.errors import UserError
from nmt.models.architectures import Architecture
from nmt.models.huggingface.folder import HuggingFaceModel
from nmt.models.huggingface.layout import architecture_in
from nmt.models.huggingface.network import HuggingFaceNetwork
from nmt.precision import choose_precision
from nmt.settings.building import Lora
from nmt.text.huggingface import OFFSET
from nmt.text.huggingface.pipeline import HuggingFacePipeline
from nmt.text.pipeline import TextPipeline
from nmt.training.distributed.shards import shard
from nmt.training.distributed.workers import Workers
from nmt.training.setup.origins import Origin
from nmt.training.setup.recipe import RATES, Choice, Recipe
from nmt.training.spec import TrainingSpec

log = logging.getLogger(__name__)

# AdamW's peak learning rates for T5, for other models and for LoRA, at a width of up to 512. A
# wider model gets a lower rate.
_T5_RATE, _USUAL_RATE, _LORA_RATE = 5e-4, 1e-4, 1e-3
_LARGEST_BATCH = 8192
_WORTH_CHECKPOINTING = 1e9  # parameters from which activation checkpointing is on by default
_BYTES_TO_TRAIN = 16  # per trained weight: its value, its gradient and Adam's two moments
_MOST_OF_A_GPU = 0.6  # shard if weights, gradients and moments exceed this share of GPU memory
_MANY_UNKNOWN = 0.01  # warn if a larger share of the dev references' tokens is unknown


class FineTuningRecipe(Recipe):
    """The `auto` rules for fine-tuning: few epochs, a low learning rate and the model's dropout."""

    def _by_size(self, real_tokens: int) -> tuple[Preset, int, int]:
        preset, batch, warmup = super()._by_size(real_tokens)
        return preset, min(batch, _LARGEST_BATCH), warmup // 4

    def _usual_epochs(self, tokens: int, is_trained: bool) -> int:
        return 3 if tokens <= 1e6 else 2 if tokens <= 1e7 else 1

    def _with_dropout(
        self, architecture: Architecture, given: float | None, usual: Choice
    ) -> Architecture:
        return architecture if given is None else architecture | {"dropout": given}

    def _peak_rate(self, optimizer: str, is_trained: bool) -> tuple[float, str]:
        family, width = self.architecture["family"], self.architecture["width"]
        narrowness, what = min(1.0, 512 / width), f"a pretrained {family} model of width {width}"
        rate = (_T5_RATE if family == "t5" else _USUAL_RATE) * narrowness
        if self.architecture["tuning"]["lora"]:
            rate, what = _LORA_RATE * narrowness**0.5, f"LoRA on {what}"
        return rate * RATES[optimizer] / RATES["adamw"], f"for {optimizer} and {what}"


@dataclass(frozen=True)
class HuggingFaceOrigin(Origin):
    """The `Origin` of a training that fine-tunes a Hugging Face model.

    `models` stays empty: only `build` loads the weights, once it is known which of them will train.
    """

    recipe_class = FineTuningRecipe

    folder: Path
    frozen: list[str]

    @property
    def text(self) -> HuggingFacePipeline:
        return HuggingFacePipeline.load(self.spec.text).for_direction(self.spec.dev[0].direction)

    @property
    def architecture(self) -> Architecture:
        lora: Lora | None = self.spec.lora
        tuning = {"lora": lora and lora.identity(), "frozen": self.frozen}
        return architecture_in(self.folder) | {"tuning": tuning}

    def build(
        self, architecture: Architecture, text: TextPipeline, workers: Workers
    ) -> HuggingFaceModel:
        assert isinstance(text, HuggingFacePipeline)
        settings, device = self.spec.training, workers.device
        self._warn_of_unknown_text(text)
        torch.manual_seed(self.spec.seed)  # so that every worker initialises the same adapters
        frozen_type = choose_precision(settings.precision, device)
        model = HuggingFaceModel.from_weights(self.folder, architecture, text, device, frozen_type)
        network = model.network
        is_large = sum(map(torch.numel, network.parameters())) >= _WORTH_CHECKPOINTING
        if settings.activation_checkpointing or (
            settings.activation_checkpointing is None and is_large
        ):
            network.checkpoint_activations()
        if workers.gather(_needs_sharding(self.spec, network, workers))[0]:
            shard(network.layers(), workers)
        return model

    def _warn_of_unknown_text(self, text: HuggingFacePipeline) -> None:
        """Warn if the vocabulary lacks the target's script, since fine-tuning adds no subwords."""
        if (unknown := text.target.tokenizer.unknown) is None:
            return
        for dev in self.spec.dev:
            codec = text.for_direction(dev.direction).target
            ids = [i for line in dev.references()[0] for i in codec.encode(line)]
            if (share := ids.count(unknown + OFFSET) / max(1, len(ids))) > _MANY_UNKNOWN:
                log.warning(
                    "The model's vocabulary cannot spell %.0f%% of the tokens in the %s dev "
                    "references, so its translations will lack those letters. Choose a model that "
                    "has this script.",
                    100 * share,
                    dev.direction.target,
                )


def _needs_sharding(spec: TrainingSpec, network: HuggingFaceNetwork, workers: Workers) -> bool:
    obstacle = next(_obstacles_to_sharding(spec), None)
    if spec.training.fsdp and obstacle:
        raise UserError(
            f"`training.fsdp` cannot be combined with `{obstacle}`. Remove one of them."
        )
    if workers.size == 1 or spec.training.fsdp is not None:
        return bool(spec.training.fsdp) and workers.size > 1
    if obstacle or workers.device.type != "cuda":
        return False
    sizes = (
        p.numel() * (_BYTES_TO_TRAIN if p.requires_grad else p.itemsize)
        for p in network.parameters()
    )
    memory = torch.cuda.get_device_properties(workers.device).total_memory
    return sum(sizes) > _MOST_OF_A_GPU * memory


def _obstacles_to_sharding(spec: TrainingSpec) -> Iterator[str]:
    """The names of the settings in use that rule out FSDP.

    Each needs unsharded weights, or makes the workers run different numbers of forward passes.
    """
    given = {
        "training.optimizer: muon": spec.training.optimizer == "muon",
        "training.overlap_exchange": spec.training.overlap_exchange,
        "validation.average_last": spec.validation.average_last,
        "methods.moving_average": spec.methods.moving_average,
        "methods.reinforce": spec.methods.reinforce,
    }
    return (name for name, value in given.items() if value)
