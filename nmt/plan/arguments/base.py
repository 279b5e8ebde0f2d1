"""What the argument classes of all stages have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from nmt.corpus.stored import StoredCorpus
from nmt.direction import Direction
from nmt.plan.keys import is_result
from nmt.plan.store import MODEL
from nmt.settings.training import Device, Precision


class Value(BaseModel):
    """The arguments of a job, or a part of them. A path names another job's result."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    operational: ClassVar[frozenset[str]] = frozenset()
    """Fields that do not affect the result, and so are left out of the key."""

    def identity(self) -> Any:
        """What enters the key: each field, unless it is operational, None or at its default.

        So a new field whose default is the old behaviour keeps users' stored results valid. For the
        same reason, some classes override this to spell their fields as earlier releases did.
        """
        fields = type(self).model_fields
        return {
            name: value
            for name, value in self
            if name not in self.operational and value is not None and value != fields[name].default
        }


@dataclass(frozen=True)
class Resources:
    """What a stage's jobs ask for, unless a Snakemake profile says otherwise."""

    mem_mb: int
    minutes: int
    cores: float = 0.0
    """The share of the machine's cores that a job gets, from 0 to 1. It gets at least one core."""
    is_local: bool = False
    """Whether it runs beside Snakemake, because it is quick or needs the network."""

    def threads(self, machine_cores: int) -> int:
        return max(1, int(self.cores * machine_cores))


class Arguments(Value):
    """The typed arguments of one stage. The stage's code is the module `nmt.stages.<stage>`."""

    stage: ClassVar[str]
    version: ClassVar[int]
    """Raise it when the stage makes something else from the same arguments. That reruns the stage,
    and all that follows it, for every user."""
    revision: ClassVar[int] = 0
    """Raise it, in place of the version, when a change to a cheap stage alters only some users'
    results. It is not in the key. A stored result of an earlier revision is made again, and what
    follows it is made again only if it comes out differently."""
    resources: ClassVar[Resources]


class RunsAModel(Arguments):
    operational = frozenset({"device", "precision"})

    device: Device = "auto"
    precision: Precision = "auto"


class ModelChoice(Value):
    """A model to translate with."""

    result: Path
    name: str = MODEL
    """The name of the model's folder inside that result."""
    direction: Direction | None = None
    """The direction to use, if the model has several."""

    @property
    def folder(self) -> Path:
        return self.result / self.name

    @property
    def languages(self) -> dict[str, Any]:
        """The keyword arguments that make a `Translator` choose the direction."""
        direction = self.direction
        return {"source": direction.source, "target": direction.target} if direction else {}

    def identity(self) -> Any:
        return [self.result, self.direction] if self.direction else self.result


class Bitext(Value):
    """A stored corpus, and the languages of its source and target columns."""

    folder: Path
    stored: Direction

    def languages_of_columns(self) -> list[str]:
        """Each column's language. Columns keep their own names if both sides have the same."""
        sides, stored = StoredCorpus(self.folder).sides, self.stored
        return [
            side if stored.source == stored.target else getattr(stored, side, side)
            for side in sides
        ]


class EvaluationText(Bitext):
    """A dev or test set, as one direction translates it."""

    direction: Direction
    """The direction in which it is stored, or the opposite one."""

    def sources(self) -> list[str]:
        """What a model translates. In the opposite direction, that is the first reference."""
        return list(
            StoredCorpus(self.folder).column(self.direction.arrange((0, 1), self.stored)[0])
        )

    def references(self) -> list[list[str]]:
        """What its output is compared with: a list of lines for each reference."""
        corpus = StoredCorpus(self.folder)
        columns = self.direction.arrange((range(1), range(1, len(corpus.sides))), self.stored)[1]
        return [list(corpus.column(index)) for index in columns]

    def opposite(self) -> "EvaluationText":
        return self.model_copy(update={"direction": self.direction.opposite})

    def in_key(self, name: str) -> dict[str, Any]:
        """How a stage with one direction has always spelled this set in its key."""
        return {name: self.folder, "reverse": self.direction != self.stored}


def results_in(value: Any) -> Iterator[Path]:
    """The paths into other jobs' results that some arguments hold."""
    if isinstance(value, Path) and is_result(value):
        yield value
    elif isinstance(value, Value | dict | list):
        parts = value if isinstance(value, list) else dict(value).values()
        for part in parts:
            yield from results_in(part)
