"""A system that trains nothing, and translates with several models at once."""

from functools import cached_property
from pathlib import Path

from nmt.plan.arguments.training import Ensemble
from nmt.plan.blueprint import GREEDY, Blueprint, ExpectedVocabulary, PlannedModel
from nmt.plan.vocabularies import alike
from nmt.settings.decoding import Decoding


class EnsembleModel(PlannedModel):
    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self._members = alike(blueprint, "ensemble", blueprint.system.ensemble.members)
        leading = max(self._members, key=lambda member: member.languages.are_many)
        self.languages, self.is_multilingual = leading.languages, leading.is_multilingual
        self._for_helping: dict[str, Path] = {}

    def selected(self) -> Path:
        return self._selected

    def for_helping(self, decoding: Decoding = GREEDY) -> Path:
        if decoding.method not in self._for_helping:
            # With the default search, the members' selections are those of their own systems.
            members = [member.for_helping(Decoding()) for member in self._members]
            self._for_helping[decoding.method] = self._join(members, decoding)
        return self._for_helping[decoding.method]

    def vocabulary(self) -> ExpectedVocabulary:
        return self._members[0].vocabulary()

    @cached_property
    def _selected(self) -> Path:
        members = [member.selected() for member in self._members]
        return self._join(members, self.blueprint.system.decoding)

    def _join(self, members: list[Path], decoding: Decoding) -> Path:
        weights = self.blueprint.system.ensemble.weights
        given = Ensemble(members=members, weights=weights, decoding=decoding)
        return self.blueprint.jobs.add(self.blueprint.name, given)
