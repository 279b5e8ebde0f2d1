"""Loading and saving a Hugging Face model. `layout.py` describes its folder."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nmt.errors import UserError
from nmt.models.architectures import Architecture
from nmt.models.description import DESCRIPTION, FORMAT, check_digests, saved_decoding
from nmt.models.folder import TranslationModel
from nmt.models.huggingface.layout import TRAINED, architecture_in, describe, link_network
from nmt.models.huggingface.loading import check_against_transformers, load_network
from nmt.models.huggingface.network import HuggingFaceNetwork
from nmt.models.huggingface.tuning import make_trainable, merge_adapters
from nmt.models.weights import load_weights, save_weights
from nmt.settings.building import Lora
from nmt.settings.decoding import Decoding
from nmt.storage import read_json
from nmt.text.huggingface.pipeline import HuggingFacePipeline
from nmt.text.pipeline import TextPipeline


@dataclass(frozen=True)
class HuggingFaceModel(TranslationModel):
    network: HuggingFaceNetwork
    text: HuggingFacePipeline
    original: Path
    """The folder with the original weights, which saved copies link to."""

    @classmethod
    def load(cls, folder: Path, device: torch.device | str = "cpu") -> "HuggingFaceModel":
        description = read_json(folder / DESCRIPTION, FORMAT)
        check_digests(folder / DESCRIPTION, description)
        dtype = torch.float32 if torch.device(device).type == "cpu" else "auto"
        text, architecture = HuggingFacePipeline.load(folder), description["architecture"]
        model = cls.from_weights(folder, architecture, text, device, dtype)
        return replace(model, decoding=saved_decoding(folder / DESCRIPTION, description))

    @classmethod
    def from_weights(
        cls,
        folder: Path,
        architecture: Architecture,
        text: HuggingFacePipeline,
        device: torch.device | str,
        dtype: torch.dtype | str,
    ) -> "HuggingFaceModel":
        """Load a model for use or for fine-tuning.

        `architecture["tuning"]` selects the weights that train, and `dtype` is the type of the
        others.
        """
        tuning = architecture.get("tuning")
        # Weights that will train are loaded in float32, so that they are not rounded first.
        is_exact = tuning and not tuning["lora"]
        network = load_network(
            folder, text, torch.float32 if is_exact else dtype, architecture.get("dropout")
        )
        if tuning:
            make_trainable(network, tuning["lora"] and Lora(**tuning["lora"]), tuning["frozen"])
        if (folder / TRAINED).exists():
            try:
                network.load_state_dict(load_weights(folder / TRAINED))
            except RuntimeError:
                raise UserError(
                    "`start.checkpoint` names a checkpoint that was trained with another `lora` or "
                    "`start.frozen`. Use the same settings, or start from the selected model."
                ) from None
        check_against_transformers(network.to(device).eval())
        return cls(architecture, network, text, Decoding(method="greedy"), folder)

    def save(self, folder: Path) -> None:
        link_network(self.original, folder)
        if trained := self.network.state_dict():
            save_weights(trained, folder / TRAINED)
        describe(folder, self.architecture, self.text, self.decoding)

    def save_whole(self, folder: Path) -> None:
        """Save a folder that plain `transformers` can load.

        LoRA adapters are merged permanently.
        """
        if "tuning" not in self.architecture:
            self.save(folder)
            return
        model, text = self.network.model.float(), replace(self.text, new_tokens={})
        merge_adapters(model)
        _set_languages(model, text)
        model.save_pretrained(folder)
        architecture = {k: v for k, v in self.architecture.items() if k != "tuning"}
        describe(folder, architecture, text, self.decoding)


def save_with_weights(model: Path, weights: Mapping[str, Tensor], folder: Path) -> None:
    """Copy a fine-tuning's model folder to `folder`, with `weights` as its trained weights."""
    link_network(model, folder)
    save_weights(weights, folder / TRAINED)
    describe(folder, architecture_in(model), TextPipeline.load(model), Decoding(method="greedy"))


def _set_languages(model: Any, text: HuggingFacePipeline) -> None:
    """Store the default source and target languages, for use with plain `transformers`.

    Each is stored only if all of the model's directions have the same one.
    """
    start, *others = {tuple(frame.start) for frame in text.frames.values()}
    if start and not others:
        generation = model.generation_config
        generation.decoder_start_token_id = start[0]
        generation.forced_bos_token_id = start[1] if start[1:] else None
    source, *others = {tuple(frame.before + frame.after) for frame in text.frames.values()}
    tokenizer = text.source.tokenizer.inner
    if not others and model.config.model_type in ("m2m_100", "mbart"):
        (code,) = set(source) - {tokenizer.eos_token_id}
        token = tokenizer.convert_ids_to_tokens(code).strip("_")
        if token in getattr(tokenizer, "lang_code_to_id", [token]):
            tokenizer.init_kwargs["src_lang"] = tokenizer.src_lang = token
