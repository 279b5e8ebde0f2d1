"""Plans the import of a model that was trained elsewhere: an nmt model folder or a Marian model."""

from functools import cached_property
from pathlib import Path

from nmt.direction import Direction
from nmt.plan.arguments.training import Adopt
from nmt.plan.blueprint import ExpectedVocabulary, PlannedModel, Planning
from nmt.settings import public
from nmt.settings.inheritance import traits_of
from nmt.settings.languages import Languages
from nmt.settings.public import first_member
from nmt.text.pipeline import TextPipeline

_MODEL_FILES = ("model.json", "model.safetensors", "text.json", "subwords*.model")


class AdoptedModel(PlannedModel):
    def __init__(
        self, planning: Planning, name: str, place: Path | str, direction: Direction
    ) -> None:
        """`place` is a folder or a name on the hub. A Marian model is imported for `direction`."""
        self._planning, self._name = planning, name
        self._hub = place if isinstance(place, str) else None
        self._folder = place if isinstance(place, Path) else Path()
        traits = traits_of(planning.experiment, place)
        self._public_direction = None if traits.languages else direction
        self.languages = traits.languages or Languages.of([direction])
        self.is_multilingual = traits.is_multilingual

    def selected(self) -> Path:
        return self._result

    def vocabulary(self) -> ExpectedVocabulary:
        if self._public_direction:
            return ExpectedVocabulary(self._result, "a public model's")
        target = TextPipeline.load(first_member(self._folder)).target
        summary = target.vocabulary.summary()
        return ExpectedVocabulary((summary, target.right_to_left), summary)

    @cached_property
    def _result(self) -> Path:
        folder, marian = self._folder, (*public.MARIAN_FILES, *public.MARIAN_WEIGHTS)
        own = marian if self._public_direction else _MODEL_FILES
        of_members = (
            f"member*/{name}" for name in (*own, *public.SMALL_FILES, *public.WEIGHT_FILES)
        )
        files = {} if self._hub else self._planning.files_in(folder, (*own, *of_members))
        given = Adopt(folder=folder, files=files, hub=self._hub, languages=self._public_direction)
        return self._planning.jobs.add(self._name, given)
