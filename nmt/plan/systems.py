"""The jobs that make one system's model, and those of the models that it builds on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from nmt.corpus.files import InputFile
from nmt.plan.jobs import Job, Jobs, Within
from nmt.plan.preparation import Preparation
from nmt.plan.store import MODEL
from nmt.plan.training import plan_training
from nmt.plan.vocabularies import check_alike
from nmt.settings import public
from nmt.settings.data import DEV, Languages
from nmt.settings.decoding import Decoding, Scoring
from nmt.settings.experiment import REVERSE, Experiment, System, SystemSeed

# A helper is selected greedily, so that `decoding` retrains nothing.
GREEDY = Decoding(method="greedy")
_MODEL_FILES = ("model.json", "model.safetensors", "text.json", "subwords*.model")


@dataclass(frozen=True)
class SystemPlanner:
    jobs: Jobs
    experiment: Experiment
    digest: Callable[[Path], str]
    system: System
    name: str
    seed: int
    helpers: int | None = None
    """For a helper model of back-translation, the helpers that come before it."""

    @property
    def reverse(self) -> bool:
        """Whether it translates from the data's target side into its source side."""
        return self.experiment.is_reverse(self.system)

    @property
    def hardware(self) -> dict[str, Any]:
        """Where and in which precision the stages that run this system's model compute."""
        return self.system.training.hardware

    @cached_property
    def data(self) -> Preparation:
        system, inherited, judges = self.system, None, None
        if (origin := system.origin) and not system.ensemble:
            inherited = self.jobs.add(
                "inherit",
                self.name,
                model=self.model_named(origin),
                languages=system.languages,
                reverse=self.reverse,
                placeholders=system.tokenization.placeholders,
            )
        if system.cleaning.dual_cross_entropy and not system.ensemble:
            judges = self._judge("forward"), self._judge("backward")
        return Preparation(
            self.jobs, system, self.experiment.languages, self.digest, inherited, judges
        )

    def model(self, decoding: Decoding | None = None, flipped: bool = False) -> Job:
        """The job whose result holds its model folder, or that of its other direction."""
        system, decoding = self.system, decoding or self.system.decoding
        if system.ensemble:
            members = self.alike("ensemble", system.ensemble.members)
            return self.jobs.add(
                "ensemble",
                self.name,
                members=members,
                weights=system.ensemble.weights,
                decoding=decoding,
            )
        return self.jobs.add(
            "select",
            self.name + REVERSE if flipped else self.name,
            unkeyed=self.hardware,
            candidates=self.candidates(),
            dev=self.data.evaluation_sets[DEV],
            reverse=self.reverse != flipped,
            flipped=flipped,
            decoding=decoding,
            scoring=self.scoring(flipped).model_copy(update={"commands": None}),
            metric=system.validation.metric,
        )

    def scoring(self, flipped: bool) -> Scoring:
        return self.system.metrics.for_another_language() if flipped else self.system.metrics

    def as_helper(self) -> Job:
        if self.system.ensemble:
            return self.model(GREEDY)
        plain = self.system.model_copy(update={"scoring": self.system.validation_metrics})
        return replace(self, system=plain).model(GREEDY)

    def other(self, name: str) -> "SystemPlanner | None":
        """The planner of the system that a setting names, or None for a model folder."""
        found = self.experiment.resolve(name)
        if not isinstance(found, SystemSeed):
            return None
        seed = self.seed if found.seed is None else found.seed
        system = self.experiment.systems[found.system]
        return replace(
            self, system=system, name=f"{found.system}.seed{seed}", seed=seed, helpers=None
        )

    def model_named(self, name: str, languages: Languages | None = None) -> Job:
        """A public model is made to translate between `languages`, or else this system's."""
        if other := self.other(name):
            return other.model()
        found = self.experiment.resolve(name)
        hub, folder = (found, Path()) if isinstance(found, str) else (None, Path(str(found)))
        is_public = bool(hub) or public.is_marian(folder)
        patterns: tuple[str, ...] = (*public.FILES, *public.WEIGHTS) if is_public else _MODEL_FILES
        patterns += tuple(f"member*/{pattern}" for pattern in patterns)
        paths = [] if hub else [path for pattern in patterns for path in folder.glob(pattern)]
        return self.jobs.add(
            "adopt",
            self.name,
            unkeyed={"folder": str(folder)},
            files={
                str(p.relative_to(folder)): InputFile(path=p, origin=str(p), sha256=self.digest(p))
                for p in paths
            },
            hub=hub,
            languages=(languages or self.system.languages) if is_public else None,
        )

    def starting_model(self) -> Within:
        start = self.system.start
        other = self.other(str(start.model))
        if not other or start.which == "selected":
            return Within(self.model_named(str(start.model)), MODEL)
        if start.which == "last":
            return Within(other.train, ".")
        return Within(other.candidates(), start.which)

    @cached_property
    def train(self) -> Job:
        return plan_training(self)

    def candidates(self) -> Job:
        averaging = self.system.averaging
        return self.jobs.add("average", self.name, trained=self.train, averaging=averaging)

    def alike(self, section: str, names: list[str], with_own: bool = False) -> list[Job]:
        """These models, which must have one target vocabulary."""
        check_alike(self, section, names, with_own)
        return [*map(self.model_named, names)]

    def _judge(self, direction: str) -> Job:
        """A model of the data's own direction, or of the other, that has not been filtered so."""
        languages = self.experiment.languages
        languages = languages if direction == "forward" else languages.swapped()
        if name := getattr(self.system.cleaning.dual_cross_entropy, direction):
            other = self.other(name)
            return other.as_helper() if other else self.model_named(name, languages)
        plain = self.system.plain(languages)
        return replace(self, system=plain, name=f"{self.name}.{direction}").as_helper()
