"""Plans a system that trains nothing: an ensemble, or a single `pretrained` model."""

from functools import cached_property
from pathlib import Path

from nmt.direction import Direction
from nmt.plan.arguments.training import Ensemble
from nmt.plan.blueprint import GREEDY, Blueprint, ExpectedVocabulary, PlannedModel
from nmt.plan.vocabularies import with_same_vocabulary
from nmt.settings.decoding import Decoding


class EnsembleModel(PlannedModel):
    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        names = blueprint.system.ensemble.members or [str(blueprint.system.pretrained)]
        self._members = with_same_vocabulary(blueprint, "ensemble", names)
        leading = max(self._members, key=lambda member: member.languages.are_many)
        self.languages, self.is_multilingual = leading.languages, leading.is_multilingual
        self._as_helper: dict[str, Path] = {}

    def selected(self) -> Path:
        return self._selected

    def selected_as_helper(self, decoding: Decoding = GREEDY) -> Path:
        if decoding.method not in self._as_helper:
            # Each member's checkpoint is selected with the default decoding settings, so that a
            # member system which uses those defaults needs no second `select` job. If the ensemble
            # job was already begun under the first release's key, that key is kept.
            given = self._of(
                [member.selected_as_helper(Decoding()) for member in self._members], decoding
            )
            as_released = self._of([member.selected() for member in self._members], decoding)
            if self.blueprint.planning.has_begun(as_released):
                given = as_released
            self._as_helper[decoding.method] = self.blueprint.jobs.add(self.blueprint.name, given)
        return self._as_helper[decoding.method]

    def has_learnt(self, direction: Direction) -> bool:
        return any(member.has_learnt(direction) for member in self._members)

    def vocabulary(self) -> ExpectedVocabulary:
        return self._members[0].vocabulary()

    @cached_property
    def _selected(self) -> Path:
        members = [member.selected() for member in self._members]
        given = self._of(members, self.blueprint.system.decoding)
        return self.blueprint.jobs.add(self.blueprint.name, given)

    def _of(self, members: list[Path], decoding: Decoding) -> Ensemble:
        weights = self.blueprint.system.ensemble.weights
        return Ensemble(members=members, weights=weights, decoding=decoding)
