"""Resolves the model names in an experiment's settings, and plans each model once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nmt.direction import Direction
from nmt.errors import UserError, listing
from nmt.plan.arguments.public import Configure
from nmt.plan.blueprint import Blueprint, PlannedModel, Planning
from nmt.plan.models.adopted import AdoptedModel
from nmt.plan.models.ensemble import EnsembleModel
from nmt.plan.models.public import PublicModel, fetched
from nmt.plan.models.trained import TrainedModel
from nmt.settings.back_ends import runs_in_transformers, uses_transformers
from nmt.settings.experiment import SystemSeed
from nmt.settings.languages import Languages

OwnModel = TrainedModel | EnsembleModel | PublicModel
"""The kinds of model that a system can have."""


@dataclass
class Catalogue(Planning):
    """All the models of an experiment. A model is planned when it is first asked for."""

    numerics_in_key: frozenset[str] = frozenset()
    """The names of the models whose keys include the settings that affect only rounding, such as
    `training.precision`. `_differing_only_in_numerics` in `planner.py` explains why."""
    built: dict[str, OwnModel] = field(default_factory=dict)
    _adopted: dict[tuple[Path | str, Direction], AdoptedModel] = field(default_factory=dict)
    _blueprints: dict[tuple[str, int], list[Blueprint]] = field(default_factory=dict)

    def model(
        self, reference: str, directions: Sequence[Direction], asker: Blueprint
    ) -> PlannedModel:
        found = self.experiment.resolve(reference)
        is_origin = not directions and reference == asker.system.origin
        directions = directions or asker.directions
        if not isinstance(found, SystemSeed):
            if runs_in_transformers(self.experiment, found):
                return self._public(reference, fetched(self, found), directions, asker, is_origin)
            if (place := (found, directions[0])) not in self._adopted:
                self._adopted[place] = AdoptedModel(self, asker.name, *place)
            return self._adopted[place]
        blueprints = self.blueprints(found.system, asker.seed if found.seed is None else found.seed)
        if self.experiment.systems[found.system].is_separate:
            blueprints = [b for b in blueprints if b.directions == tuple(directions)]
        if not blueprints:
            raise UserError(
                f"{asker.name} needs a model of {reference!r} for "
                f"{listing(map(str, directions))}, but that system has none. Give it training "
                "pairs for that direction, or narrow `languages`."
            )
        return self.build(blueprints[0])

    def build(self, blueprint: Blueprint) -> OwnModel:
        if (name := blueprint.name) not in self.built:
            system = blueprint.system
            if system.trains:
                self.built[name] = TrainedModel(blueprint, name in self.numerics_in_key)
            elif system.pretrained and uses_transformers(self.experiment, system):
                self.built[name] = self._pretrained(blueprint, system.pretrained)
            else:
                self.built[name] = EnsembleModel(blueprint)
        return self.built[name]

    def _pretrained(self, blueprint: Blueprint, reference: str) -> PublicModel:
        """The model of a system with `pretrained`, which may name another system."""
        model = blueprint.model(reference)
        if isinstance(model, PublicModel) and model.blueprint is blueprint:
            return model
        return self._public(reference, model.selected(), blueprint.directions, blueprint, True)

    def _public(
        self,
        reference: str,
        result: Path,
        directions: Sequence[Direction],
        asker: Blueprint,
        is_origin: bool,
    ) -> PublicModel:
        """Plan a Hugging Face model for the system `asker`.

        `is_origin` means that the system starts from this model or uses it as its own. Only then
        does the system's prompt apply, and not to a teacher, for example.
        """
        system = asker.system
        given = Configure(
            model=result,
            name=reference,
            languages=Languages.exactly(directions),
            prompt=system.prompt if is_origin and not system.ensemble else None,
            placeholders=bool(system.tokenization.placeholders),
            protect=system.tokenization.protect,
            is_start=is_origin and bool(system.start),
            decoding=system.decoding if is_origin and system.pretrained else None,
        )
        return PublicModel(asker, given)

    def blueprints(self, name: str, seed: int) -> list[Blueprint]:
        """A system's single blueprint, or one for each direction with `multilingual: false`."""
        if (name, seed) not in self._blueprints:
            system, run = self.experiment.systems[name], f"{name}.seed{seed}"
            trained, tested = self._directions(name)
            blueprints = [Blueprint(self, run, system, tuple(tested), seed)]
            if system.is_separate and not system.is_outside:
                blueprints = [Blueprint(self, f"{run}.{d}", system, (d,), seed) for d in trained]
                if left_out := [str(d) for d in tested if d not in trained]:
                    self.warnings[name] = (
                        f"{name} has no model for {listing(left_out)}, because it has no training "
                        "pairs there."
                    )
            self._blueprints[name, seed] = blueprints
        return self._blueprints[name, seed]

    def _directions(self, name: str) -> tuple[list[Direction], list[Direction]]:
        """Two lists of a system's directions: the trained ones, and all that have any data.

        The second list adds the directions that have only a dev or test set. For a system without
        training data of its own, such as a pretrained model, both lists hold the directions that
        have a set.
        """
        system = self.experiment.systems[name]
        data = {d: self.corpora(system, d).data for d in system.languages.directions}
        trained = [direction for direction in data if data[direction].train]
        tested = [d for d in data if data[d].train or data[d].evaluation_sets]
        if not (system.trains or (system.ensemble and trained)):
            if not (trained := [d for d in data if data[d].evaluation_sets or data[d].held_out]):
                raise UserError(
                    f"{name}: `data` has no dev or test set for {listing(map(str, data))}. Check "
                    "the languages, and the sets' paths."
                )
            return trained, trained
        if not trained:
            raise UserError(
                f"{name}: no corpus of `data.train` has pairs for {listing(map(str, data))}. Check "
                "the languages, and the corpora's paths."
            )
        wanted, found = Languages.of(data), Languages.of(tested)
        if idle := {*wanted.source, *wanted.target} - {*found.source, *found.target}:
            raise UserError(
                f"{name}: no corpus or set has text in {min(idle)}. Check that language code and "
                "the files' paths, or remove it from `languages`."
            )
        return trained, tested
