"""Hugging Face models that are used as they are, or as the starting point of a training."""

from functools import cached_property
from pathlib import Path

from nmt.plan.arguments.public import Configure, Fetch
from nmt.plan.blueprint import GREEDY, Blueprint, ExpectedVocabulary, PlannedModel, Planning
from nmt.settings.decoding import Decoding
from nmt.settings.public import SMALL_FILES, WEIGHT_FILES


def fetched(planning: Planning, place: Path | str) -> Path:
    """The copy in the store of a model from the hub or from a folder."""
    name = Path(place).resolve().name or "model"  # a job's name is also that of a file
    if isinstance(place, str):
        return planning.jobs.add(name, Fetch(hub=place))
    weights = next((kind for kind in WEIGHT_FILES if any(place.glob(kind))), WEIGHT_FILES[0])
    files = planning.files_in(place, (*SMALL_FILES, weights, "trained.safetensors"))
    return planning.jobs.add(name, Fetch(folder=place, files=files))


class PublicModel(PlannedModel):
    """A Hugging Face model, set to the languages and the prompt of whoever uses it."""

    is_multilingual = True

    def __init__(self, blueprint: Blueprint, given: Configure) -> None:
        self.blueprint, self._given, self.languages = blueprint, given, given.languages

    def selected(self) -> Path:
        return self._selected

    def for_helping(self, decoding: Decoding = GREEDY) -> Path:
        return self._add(self._given.model_copy(update={"decoding": None}))

    def vocabulary(self) -> ExpectedVocabulary:
        # Two public models may share a vocabulary. That shows only when both are loaded.
        return ExpectedVocabulary("public", "a Hugging Face model's")

    @cached_property
    def _selected(self) -> Path:
        return self._add(self._given)

    def _add(self, given: Configure) -> Path:
        return self.blueprint.jobs.add(self.blueprint.name, given)
