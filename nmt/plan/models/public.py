"""Plans Hugging Face models that are used as they are, or as the start of a fine-tuning."""

from functools import cached_property
from pathlib import Path

from nmt.plan.arguments.public import Configure, Fetch
from nmt.plan.blueprint import GREEDY, Blueprint, ExpectedVocabulary, PlannedModel, Planning
from nmt.settings.decoding import Decoding
from nmt.settings.public import SMALL_FILES, WEIGHT_FILES


def fetched(planning: Planning, place: Path | str) -> Path:
    """Add the job that copies a model from the hub or a folder into the store.

    Return its result.
    """
    name = Path(place).resolve().name or "model"  # job names become file names
    if isinstance(place, str):
        return planning.jobs.add(name, Fetch(hub=place))
    weights = next((kind for kind in WEIGHT_FILES if any(place.glob(kind))), WEIGHT_FILES[0])
    files = planning.files_in(place, (*SMALL_FILES, weights, "trained.safetensors"))
    return planning.jobs.add(name, Fetch(folder=place, files=files))


class PublicModel(PlannedModel):
    """A Hugging Face model, configured with the languages and prompt of the system that uses it."""

    is_multilingual = True

    def __init__(self, blueprint: Blueprint, given: Configure) -> None:
        self.blueprint, self._given, self.languages = blueprint, given, given.languages

    def selected(self) -> Path:
        return self._selected

    def selected_as_helper(self, decoding: Decoding = GREEDY) -> Path:
        return self._add(self._given.model_copy(update={"decoding": None}))

    def vocabulary(self) -> ExpectedVocabulary:
        # Whether two Hugging Face models share a vocabulary is checked later, when both are loaded.
        return ExpectedVocabulary("public", "a Hugging Face model's")

    @cached_property
    def _selected(self) -> Path:
        return self._add(self._given)

    def _add(self, given: Configure) -> Path:
        return self.blueprint.jobs.add(self.blueprint.name, given)
