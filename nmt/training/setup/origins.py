"""A training's initial weights: random, from one trained model, or from several combined.

A run that resumes loads its own checkpoint over these weights.
"""

import logging
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import torch

from nmt.data.stream import PairStream
from nmt.errors import UserError
from nmt.models.architectures import Architecture, build_network
from nmt.models.combined import Combined
from nmt.models.ensemble import check_alike
from nmt.models.folder import TranslationModel
from nmt.models.growing import grown_architecture, grown_weights
from nmt.models.interface import Seq2Seq
from nmt.plan.arguments.training import Joining
from nmt.settings.decoding import Decoding
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import TO_SOURCE, TO_TARGET
from nmt.training.checkpointing.checkpoints import load_checkpoint
from nmt.training.distributed.shards import sharded_like
from nmt.training.distributed.workers import Workers
from nmt.training.loop import Trainer
from nmt.training.outcome import STATE
from nmt.training.setup.corpora import TrainingData
from nmt.training.setup.recipe import Recipe
from nmt.training.spec import TrainingSpec
from nmt.training.update.tasks import PARALLEL

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Origin:
    """What a training starts from: random weights, one trained model, or several to combine.

    It supplies the training's text pipeline, its architecture and its initial network.
    """

    recipe_class: ClassVar[type[Recipe]] = Recipe

    spec: TrainingSpec
    models: list[TranslationModel]
    """The model to start from, or the members to combine. Empty when training from scratch."""

    @classmethod
    def of(cls, spec: TrainingSpec) -> "Origin":
        folders = [spec.start.folder] if spec.start else [m.folder for m in spec.members or ()]
        models = [TranslationModel.load(folder) for folder in folders]
        for number, model in enumerate(models[1:], 2):
            check_alike("Member 1", models[0], f"member {number}", model)
            if model.text.source.vocabulary.tokens != models[0].text.source.vocabulary.tokens:
                raise UserError(
                    f"Members 1 and {number} of `combination` have different source vocabularies. "
                    "Use `ensemble`, which allows that."
                )
        return cls(spec, models)

    @property
    def text(self) -> TextPipeline:
        """The text pipeline in this training's direction, with a language tag if it needs one."""
        backwards = self.spec.model.reverse_target
        if self.models:
            backwards = self.models[0].text.target.right_to_left
        stored, direction = TextPipeline.load(self.spec.text), self.spec.dev[0].direction
        text = stored.for_direction(direction).written(backwards)
        # `for_direction` may have flipped the language tag. A bilingual pipeline was stored with
        # the right tag for this training, so restore that one.
        if not stored.serves:
            text = replace(text, tag=stored.tag)
        if not self.spec.methods.writes_both_languages:
            return text
        if stored.serves:
            raise UserError(
                "`bidirectional`, `online_backtranslation` and `denoising` are for models of two "
                "languages, but the starting model is multilingual. Remove them from `methods`."
            )
        if not text.is_joint:
            raise UserError(
                "Training in both directions needs one joint vocabulary, but the starting model "
                "has one for each side. Remove `bidirectional`, `online_backtranslation` and "
                "`denoising` from `methods`, or start from another model."
            )
        return replace(
            text, tag=text.tag or (TO_TARGET if direction == stored.direction else TO_SOURCE)
        )

    @property
    def architecture(self) -> Architecture | None:
        """The architecture given by the trained models, or None when training from scratch."""
        if len(self.models) < 2:
            return self.models[0].architecture if self.models else None
        widest = max(model.network.projection[0].size(1) for model in self.models)
        joining = self.spec.combination or Joining()
        return {
            "name": "combined",
            "members": [model.architecture for model in self.models],
            "method": joining.method,
            "width": joining.width or widest,
        }

    def recipe(self, data: TrainingData) -> Recipe:
        spec = self.spec
        settings = spec.model, spec.training, spec.validation
        pairs, rules = len(data.mixture), spec.auto_rules
        return self.recipe_class(
            data.real_tokens, data.tokens, *settings, self.architecture, pairs, rules
        )

    def build(
        self, architecture: Architecture, text: TextPipeline, workers: Workers
    ) -> TranslationModel:
        if not self.models:
            sizes = {"vocabulary_size": len(text.target.vocabulary)}
            own = {} if text.is_joint else {"source_vocabulary_size": len(text.source.vocabulary)}
            architecture = architecture | sizes | own
        old = self.models[0].text.target.vocabulary if self.models else text.target.vocabulary
        if has_grown := len(text.target.vocabulary) > len(old):
            architecture = grown_architecture(architecture, text.target.vocabulary)
            if self.spec.start and (
                self.spec.start.optimizer or "embeddings" in self.spec.start.frozen
            ):
                raise UserError(
                    "A new language has new embeddings, which must be trained. Remove "
                    "`start.optimizer`, and take `embeddings` out of `start.frozen`."
                )
        torch.manual_seed(self.spec.seed)  # so that every worker initialises the same weights
        network = build_network(architecture, text.source.vocabulary.tokens)
        if self.spec.start:
            weights = self.models[0].network.state_dict()
            network.load_state_dict(
                grown_weights(weights, old, text.target.vocabulary) if has_grown else weights
            )
            _freeze(network, self.spec.start.frozen)
        elif isinstance(network, Combined):
            network.take_over([model.network for model in self.models])
            for member, given in zip(network.members, self.spec.members or (), strict=True):
                member.requires_grad_(not given.frozen)
        network = network.to(workers.device)
        return TranslationModel(architecture, network, text, Decoding(method="greedy"))

    def pass_state_to(self, trainer: Trainer, stream: PairStream) -> None:
        """Load the optimiser's state and the data position from the starting model's training.

        Each is loaded only if `start` asks for it. `stream` is the parallel task's stream.
        """
        start = self.spec.start
        if not (start and (start.optimizer or start.data_position)):
            return
        if not (start.folder / STATE).exists():
            raise UserError(
                f"`start.optimizer` and `start.data_position` need a training's {STATE}, but "
                f"{start.folder} has none. Remove them, or start from a system of this experiment."
            )
        saved = load_checkpoint(start.folder / STATE)
        if start.optimizer:
            trainer.optimizer.load_state_dict(sharded_like(trainer.network, saved["optimizer"]))
        if start.data_position:
            _take_position(saved, stream)


def _take_position(checkpoint: dict[str, Any], stream: PairStream) -> None:
    state = checkpoint["tasks"]["streams"][PARALLEL]
    if not ("position" in state and stream.take_over(state, checkpoint["progress"]["step"])):
        raise UserError(
            "`start.data_position`: the starting model stopped within an epoch whose batches "
            "differ from this system's, so training cannot continue from its position. Remove "
            "`start.data_position`, or give both the same training data, ratios and seed, the "
            "same `training.batch_tokens`, `batch_sentences`, `shuffle` and `max_length`, and "
            "the same `methods.curriculum`. A method that trains both directions must be on in "
            "both systems."
        )
    if "checksum" not in state and any(state["position"][1:3]):
        log.warning(
            "`start.data_position`: the starting model is from an earlier nmt, which recorded "
            "only the sizes of its batches. The sizes match this system's. Check that its seed "
            "and data were the same too."
        )


def _freeze(network: Seq2Seq, parts: list[str]) -> None:
    output = set(network.projection)
    for name, parameter in network.named_parameters():
        layers = (part for part in ("encoder", "decoder") if part in name)
        part = "embeddings" if parameter in output else next(layers, "embeddings")
        parameter.requires_grad_(part not in parts)
