"""Saving and loading a self-contained model folder: a network with its text pipeline."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.models.architectures import Architecture, build_network
from nmt.models.description import (
    DESCRIPTION,
    FORMAT,
    check_digests,
    saved_decoding,
    write_description,
)
from nmt.models.huggingface.layout import is_hugging_face
from nmt.models.interface import Seq2Seq
from nmt.models.weights import load_weights, save_weights
from nmt.settings.decoding import Decoding
from nmt.storage import read_json
from nmt.text.pipeline import TextPipeline

WEIGHTS = "model.safetensors"
FILES = (DESCRIPTION, WEIGHTS, "text.json")


@dataclass(frozen=True)
class TranslationModel:
    architecture: Architecture
    network: Seq2Seq
    text: TextPipeline
    decoding: Decoding
    """The default decoding settings."""

    def for_direction(self, direction: Direction) -> "TranslationModel":
        """The same network, set to another of the directions that it has learnt."""
        return replace(self, text=self.text.for_direction(direction))

    def opposite(self) -> "TranslationModel":
        return self.for_direction(self.text.direction.opposite)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.text.save(folder)
        save_weights(self.network.state_dict(), folder / WEIGHTS)
        description = {"architecture": self.architecture, "decoding": self.decoding.identity()}
        write_description(folder / DESCRIPTION, description)

    def save_whole(self, folder: Path) -> None:
        """Save the final model. The same as `save`, except for a fine-tuned Hugging Face model.

        Such a model is saved with its trained weights merged into the original ones.
        """
        self.save(folder)

    @classmethod
    def load(cls, folder: Path, device: torch.device | str = "cpu") -> "TranslationModel":
        if is_hugging_face(folder):
            from nmt.models.huggingface.folder import HuggingFaceModel

            return HuggingFaceModel.load(folder, device)
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise UserError(
                f"{folder} is not a whole model folder: it has no {missing[0]}. A run writes its "
                "model to <output>/<system>/model, or with `multilingual: false` to "
                "<output>/<system>/<source>-<target>/model. For a model from Hugging Face's hub, "
                "first run a configuration that names it as `pretrained`."
            )
        description = read_json(folder / DESCRIPTION, FORMAT)
        text = TextPipeline.load(folder)
        weights = load_weights(folder / WEIGHTS)
        check_digests(folder / DESCRIPTION, description)
        network = build_network(description["architecture"], text.source.vocabulary.tokens)
        try:
            network.load_state_dict(weights)
        except RuntimeError:
            raise UserError(
                f"{folder / WEIGHTS} belongs to another model than {DESCRIPTION}. Copy the whole "
                "folder again."
            ) from None
        return cls(
            description["architecture"],
            network.to(device).eval(),
            text,
            saved_decoding(folder / DESCRIPTION, description),
        )
