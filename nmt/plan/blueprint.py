"""What one model is planned from, and what other jobs may ask of a planned model."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from nmt.corpus.files import InputFile
from nmt.direction import Direction
from nmt.plan.alignment import EncoderJobs
from nmt.plan.arguments.base import Arguments, Bitext, EvaluationText, ModelChoice
from nmt.plan.corpora import Corpora
from nmt.plan.holdings import Holdings
from nmt.plan.jobs import Jobs, job_key
from nmt.plan.placeholders import keeps_codes
from nmt.plan.store import Store
from nmt.settings.decoding import Decoding
from nmt.settings.experiment import Experiment, System
from nmt.settings.languages import Languages

GREEDY = Decoding(method="greedy")


@dataclass(frozen=True)
class ExpectedVocabulary:
    """As much of a model's target vocabulary as is known before any job runs."""

    identity: object
    in_words: str
    is_planned: bool = False
    """Whether it is still to be learnt. It then cannot be compared with a model folder's."""


class PlannedModel(ABC):
    """A model that jobs can use. Asking for one of its results adds the jobs that make it."""

    languages: Languages
    is_multilingual: bool
    """Whether a tag before the source chooses the target language."""

    @abstractmethod
    def selected(self) -> Path:
        """The result that holds the model's folder."""

    def for_helping(self, decoding: Decoding = GREEDY) -> Path:
        """Like `selected`, for back-translating or filtering another system's data.

        It is selected with fixed settings, so that a new beam or metric retrains nothing.
        """
        return self.selected()

    @abstractmethod
    def vocabulary(self) -> ExpectedVocabulary: ...

    def has_learnt(self, direction: Direction) -> bool:
        """False if the direction is zero-shot: neither it nor its origin had pairs for it."""
        return self.languages.cover(direction)

    def choice(self, result: Path, direction: Direction) -> ModelChoice:
        """One of its results, for translating in one direction."""
        return ModelChoice(result=result, direction=direction if self.languages.are_many else None)


@dataclass
class Planning(ABC):
    """What the planning of all models shares."""

    experiment: Experiment
    digest: Callable[[Path], str]
    holdings: Holdings
    jobs: Jobs = field(default_factory=Jobs)
    warnings: dict[str, str] = field(default_factory=dict)
    """What the user should know beside the scores. Each has a name, so that it is given once."""
    _corpora: dict[tuple[str, Direction], Corpora] = field(default_factory=dict)

    @abstractmethod
    def model(
        self, reference: str, directions: Sequence[Direction], asker: "Blueprint"
    ) -> PlannedModel:
        """The model that a setting names, for these directions or else for the asker's own."""

    @abstractmethod
    def build(self, blueprint: "Blueprint") -> PlannedModel:
        """The model of a blueprint. Each is planned only once."""

    def file(self, path: Path) -> InputFile:
        return InputFile(path=path, origin=str(path), sha256=self.digest(path))

    def files_in(self, folder: Path, patterns: Iterable[str]) -> dict[str, InputFile]:
        """The files that match one of the patterns, by their paths from the folder."""
        found = sorted({path for pattern in patterns for path in folder.glob(pattern)})
        return {str(path.relative_to(folder)): self.file(path) for path in found}

    def files_named_by(self, command: str) -> list[str] | None:
        """The digests of the files that a command names, so that an edited script runs again."""
        paths = (self.experiment.folder / word for word in shlex.split(command))
        return [self.digest(path) for path in paths if os.path.isfile(path)] or None  # noqa: PTH113

    def has_begun(self, arguments: Arguments, follows: Any = None) -> bool:
        """Whether the output folder knows this job. A key of an earlier release is then kept."""
        store, key = Store(self.experiment.output), job_key(arguments, follows)
        return store.result(arguments.stage, key).exists() or store.journal(key).exists()

    def corpora(self, system: System, direction: Direction) -> Corpora:
        """A system's data for one direction. Systems with equal data settings share one planner."""
        experiment, stored = self.experiment, self.experiment.stored(direction)
        settings = system.model_dump_json(include={"data", "cleaning", "tokenization"})
        if (settings, stored) not in self._corpora:
            data = self.holdings.data_for(system.data, stored, experiment.scope)
            suffix, store = experiment.label("", stored), Store(experiment.output)
            codes = keeps_codes(experiment, system, self.holdings)
            encoder_jobs = EncoderJobs(
                self.jobs, system, stored, experiment.folder, self.files_in, self.warnings
            )
            self._corpora[settings, stored] = Corpora(
                self.jobs, self.digest, store, system, data, stored, suffix, codes, encoder_jobs
            )
        return self._corpora[settings, stored]


@dataclass(frozen=True)
class Blueprint:
    """The settings of one model: a system, or one direction of it, with one seed."""

    planning: Planning
    name: str
    """Unique among the experiment's models, as in `baseline.seed1` or `baseline.seed1.reverse1`."""
    system: System
    directions: tuple[Direction, ...]
    seed: int
    helps: str | None = None
    """For a model that only helps another, the name of that one."""
    helpers_before: int = 0
    """For a helper in iterated back-translation, the number of helpers that train before it."""

    @property
    def jobs(self) -> Jobs:
        return self.planning.jobs

    @cached_property
    def data(self) -> dict[Direction, Corpora]:
        return {d: self.planning.corpora(self.system, d) for d in self.directions}

    @cached_property
    def trained(self) -> list[Direction]:
        """The directions that have training pairs. Any others are zero-shot."""
        return sorted(direction for direction, found in self.data.items() if found.data.train)

    def label(self, name: str, direction: Direction) -> str:
        """A name that is told apart by its direction, if the model has several."""
        return f"{name}.{direction}" if len(self.directions) > 1 else name

    def model(self, reference: str, directions: Sequence[Direction] = ()) -> PlannedModel:
        """The model that one of the settings names, for these directions or else for its own."""
        return self.planning.model(reference, directions, self)

    def evaluation_set(self, name: str, direction: Direction) -> EvaluationText:
        data = self.data[direction]
        folder = data.evaluation_sets[name]
        return EvaluationText(folder=folder, stored=data.stored, direction=direction)

    def evaluation_sets(self, name: str) -> list[EvaluationText]:
        """A dev or test set, in each of the trained directions that have it."""
        having = (d for d in self.trained if name in self.data[d].evaluation_sets)
        return [self.evaluation_set(name, direction) for direction in having]

    def monolingual(self, names: list[str], direction: Direction, side: str) -> list[Path]:
        """The cleaned text of these corpora in a direction's source or target language."""
        data, sides = self.data[direction], ("source", "target")
        return data.monolingual(names, direction.arrange(sides, data.stored)[sides.index(side)])

    def bitext(self, corpus: Path, direction: Direction) -> Bitext:
        return Bitext(folder=corpus, stored=self.data[direction].stored)
