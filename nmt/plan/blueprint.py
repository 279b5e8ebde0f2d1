"""The core types of planning: a model's settings, a planned model, and the state they share."""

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
from nmt.plan.auto_rules import auto_rules_of
from nmt.plan.corpora import Corpora
from nmt.plan.inspection import FileInspector
from nmt.plan.jobs import Jobs, job_key
from nmt.plan.placeholders import keeps_codes
from nmt.plan.store import Store
from nmt.settings.decoding import Decoding
from nmt.settings.experiment import Experiment
from nmt.settings.languages import Languages
from nmt.settings.system import System

GREEDY = Decoding(method="greedy")


@dataclass(frozen=True)
class ExpectedVocabulary:
    """What is known about a model's target vocabulary before any job runs.

    Two vocabularies are the same if `identity` is equal. `in_words` describes it in error messages.
    """

    identity: object
    in_words: str
    is_planned: bool = False
    """Whether one of this experiment's jobs learns the vocabulary. If so, the planner cannot
    compare it with the vocabulary of an existing model folder."""


class PlannedModel(ABC):
    """A model that jobs can use. Calling a method that returns a result adds the jobs for it."""

    languages: Languages
    is_multilingual: bool
    """Whether the target language is chosen by a tag at the start of the source."""

    @abstractmethod
    def selected(self) -> Path:
        """The result that holds the final model, which was selected on the dev set."""

    def selected_as_helper(self, decoding: Decoding = GREEDY) -> Path:
        """Like `selected`, but for a model that back-translates or filters another system's data.

        Its checkpoint is selected with fixed settings, so that changing the beam size or a metric
        does not retrain the systems that use its output.
        """
        return self.selected()

    @abstractmethod
    def vocabulary(self) -> ExpectedVocabulary: ...

    def has_learnt(self, direction: Direction) -> bool:
        """Whether this model, or the one that it started from, had training pairs for a direction.

        If not, the direction is zero-shot.
        """
        return self.languages.cover(direction)

    def choice(self, result: Path, direction: Direction) -> ModelChoice:
        """Point at the model folder in `result`, for translating in `direction`."""
        return ModelChoice(result=result, direction=direction if self.languages.are_many else None)


@dataclass
class Planning(ABC):
    """The state that is shared while an experiment is planned. `Catalogue` implements it."""

    experiment: Experiment
    digest: Callable[[Path], str]
    inspector: FileInspector
    jobs: Jobs = field(default_factory=Jobs)
    warnings: dict[str, str] = field(default_factory=dict)
    """Warnings to show with the scores. They are keyed by a name, so that each is given once."""
    _corpora: dict[tuple[str, Direction], Corpora] = field(default_factory=dict)

    @abstractmethod
    def model(
        self, reference: str, directions: Sequence[Direction], asker: "Blueprint"
    ) -> PlannedModel:
        """The model that a setting of `asker` refers to: a system, a folder or a hub name.

        If `directions` is empty, those of `asker` are used.
        """

    @abstractmethod
    def build(self, blueprint: "Blueprint") -> PlannedModel:
        """Plan the model that a blueprint describes. A second call returns the same model."""

    @cached_property
    def auto_rules(self) -> int:
        return auto_rules_of(Store(self.experiment.output))

    def file(self, path: Path) -> InputFile:
        return InputFile(path=path, origin=str(path), sha256=self.digest(path))

    def files_in(self, folder: Path, patterns: Iterable[str]) -> dict[str, InputFile]:
        """The files in `folder` that match any of the glob patterns, by their relative paths."""
        found = sorted({path for pattern in patterns for path in folder.glob(pattern)})
        return {str(path.relative_to(folder)): self.file(path) for path in found}

    def files_named_by(self, command: str) -> list[str] | None:
        """The digests of the files that appear as words in a command.

        They go into the job's key, so that editing a script reruns the job.
        """
        paths = (self.experiment.folder / word for word in shlex.split(command))
        return [self.digest(path) for path in paths if os.path.isfile(path)] or None  # noqa: PTH113

    def has_begun(self, arguments: Arguments, extra_key: Any = None) -> bool:
        """Whether this job has a result or a journal in the output folder.

        If a job was begun under an earlier release's key, the planner keeps using that key.
        """
        store, key = Store(self.experiment.output), job_key(arguments, extra_key)
        return store.result(arguments.stage, key).exists() or store.journal(key).exists()

    def corpora(self, system: System, direction: Direction) -> Corpora:
        """The `Corpora` that plans the reading and cleaning of a system's data in one direction.

        Systems with the same `data`, `cleaning` and `tokenization` share one instance.
        """
        experiment, stored = self.experiment, self.experiment.stored(direction)
        settings = system.model_dump_json(include={"data", "cleaning", "tokenization"})
        if (settings, stored) not in self._corpora:
            data = self.inspector.data_for(system.data, stored, experiment.scope)
            suffix, store = experiment.label("", stored), Store(experiment.output)
            codes = keeps_codes(experiment, system, self.inspector)
            encoder_jobs = EncoderJobs(
                self.jobs, system, stored, experiment.folder, self.files_in, self.warnings
            )
            self._corpora[settings, stored] = Corpora(
                self.jobs, self.digest, store, system, data, stored, suffix, codes, encoder_jobs
            )
        return self._corpora[settings, stored]


@dataclass(frozen=True)
class Blueprint:
    """Everything that one model is planned from: a system's settings, its directions and a seed."""

    planning: Planning
    name: str
    """Unique among the experiment's models, as in `baseline.seed1` or `baseline.seed1.reverse1`."""
    system: System
    directions: tuple[Direction, ...]
    seed: int
    helps: str | None = None
    """For a helper model, which nmt adds to back-translate or filter data, the name of the model
    that it serves. None for a system that the user configured."""
    helpers_before: int = 0
    """In iterated back-translation, the number of helper models that train before this one."""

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
        """`name`, with the direction appended if the model has several directions."""
        return f"{name}.{direction}" if len(self.directions) > 1 else name

    def model(self, reference: str, directions: Sequence[Direction] = ()) -> PlannedModel:
        """The model that one of this system's settings refers to.

        If `directions` is empty, this model's own directions are used.
        """
        return self.planning.model(reference, directions, self)

    def evaluation_set(self, name: str, direction: Direction) -> EvaluationText:
        data = self.data[direction]
        folder = data.evaluation_sets[name]
        return EvaluationText(folder=folder, stored=data.stored, direction=direction)

    def evaluation_sets(self, name: str) -> list[EvaluationText]:
        """The dev or test set called `name`, once for each trained direction that has it."""
        having = (d for d in self.trained if name in self.data[d].evaluation_sets)
        return [self.evaluation_set(name, direction) for direction in having]

    def monolingual(self, names: list[str], direction: Direction, side: str) -> list[Path]:
        """The cleaned text of the named monolingual corpora, on the `side` of `direction`."""
        data = self.data[direction]
        return data.monolingual(names, direction.stored_side(side, data.stored))

    def bitext(self, corpus: Path, direction: Direction) -> Bitext:
        return Bitext(folder=corpus, stored=self.data[direction].stored)
