"""Ensembles: models that translate together. A single model is an ensemble of one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from nmt.errors import SettingError, UserError
from nmt.languages import base_language
from nmt.models.description import (
    DESCRIPTION,
    FORMAT,
    check_digests,
    saved_decoding,
    write_description,
)
from nmt.models.folder import TranslationModel
from nmt.settings.decoding import Decoding
from nmt.storage import read_json


@dataclass(frozen=True)
class Ensemble:
    """Models with one target vocabulary. Each may have a source vocabulary of its own."""

    members: Sequence[TranslationModel]
    weights: Sequence[float]
    decoding: Decoding
    folder: Path | None = None
    """The folder that the ensemble was loaded from. None unless it came from exactly one."""

    @classmethod
    def of(cls, model: TranslationModel) -> "Ensemble":
        return cls([model], [1.0], model.decoding)

    @classmethod
    def load(
        cls,
        folders: Sequence[Path],
        weights: Sequence[float] | None = None,
        device: torch.device | str = "cpu",
    ) -> "Ensemble":
        """Load folders that each hold a model or an ensemble.

        Decoding settings come from the first.
        """
        weights = [1.0] * len(folders) if weights is None else weights
        if len(weights) != len(folders) or not all(0 < w < math.inf for w in weights):
            raise SettingError(
                f"needs one positive number for each model, which is {len(folders)} in all",
                "weights",
            )
        parts = [cls._load_one(folder, device) for folder in folders]
        for folder, part in zip(folders, parts, strict=True):
            check_alike(folders[0], parts[0].members[0], folder, part.members[0])
        members = [member for part in parts for member in part.members]
        shares = [
            weight * inner / sum(weights)
            for weight, part in zip(weights, parts, strict=True)
            for inner in part.weights
        ]
        return cls(members, shares, parts[0].decoding, None if folders[1:] else folders[0])

    def save(self, folder: Path) -> None:
        for number, member in enumerate(self.members, 1):
            member.save(folder / f"member{number}")
        description = {"weights": self.weights, "decoding": self.decoding.identity()}
        write_description(folder / DESCRIPTION, description)

    @classmethod
    def _load_one(cls, folder: Path, device: torch.device | str) -> "Ensemble":
        path = folder / DESCRIPTION
        if not (path.is_file() and "weights" in (description := read_json(path, FORMAT))):
            return cls.of(TranslationModel.load(folder, device))
        weights = description["weights"]
        members = [
            TranslationModel.load(folder / f"member{n + 1}", device) for n in range(len(weights))
        ]
        check_digests(path, description)
        return cls(members, weights, saved_decoding(path, description))


def mix(log_probs: Sequence[Tensor], weights: Sequence[float]) -> Tensor:
    """The logarithm of the weighted mean of the probabilities."""
    if len(log_probs) == 1:
        return log_probs[0]
    mean = torch.stack([p.exp().mul_(w) for p, w in zip(log_probs, weights, strict=True)]).sum(0)
    return mean.clamp_(min=1e-37).log_()


def check_alike(
    name: object, one: TranslationModel, other_name: object, other: TranslationModel
) -> None:
    """Raise an error if two models' predictions cannot be mixed. The names are for the message."""

    if bool(one.text.serves) != bool(other.text.serves):
        raise UserError(
            f"{name} translates from {one.text.languages}, and {other_name} from "
            f"{other.text.languages}. Only one of them is multilingual. Use models that are all "
            "multilingual, or all bilingual."
        )

    def traits(model: TranslationModel) -> dict[str, object]:
        source, target = model.text.source, model.text.target
        pair = f"{base_language(source.language)} to {base_language(target.language)}"
        return {
            "languages": "several" if model.text.serves else pair,
            "target vocabularies": target.vocabulary.summary(),
            "directions of writing": "right to left" if target.right_to_left else "left to right",
            "tokenisers": f"{target.tokenization}{' with placeholders' * target.placeholders}",
        }

    for (trait, ours), theirs in zip(traits(one).items(), traits(other).values(), strict=True):
        if ours != theirs:
            raise UserError(
                f"{name} and {other_name} have different {trait}: {ours}, and {theirs}. "
                "Train them on the same data, with the same `tokenization` and `subwords`."
            )
