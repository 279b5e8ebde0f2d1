"""Base classes and shared parts of the stages' arguments."""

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
    """A job's arguments, or a part of them.

    A `Path` in it usually points at another job's result.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    operational: ClassVar[frozenset[str]] = frozenset()
    """Fields that do not affect the result, and so are left out of the cache key."""

    def identity(self) -> Any:
        """The values that are hashed into the cache key.

        A field is left out if it is operational, is None, or has its default. So adding a field
        whose default is the old behaviour keeps users' stored results valid. To keep them valid,
        some classes also override this method, and lay their fields out as earlier releases did.
        """
        fields = type(self).model_fields
        return {
            name: value
            for name, value in self
            if name not in self.operational and value is not None and value != fields[name].default
        }


@dataclass(frozen=True)
class Resources:
    """The resources that a stage's jobs request, unless a Snakemake profile overrides them."""

    mem_mb: int
    minutes: int
    cores: float = 0.0
    """The share of the machine's cores that a job gets, from 0 to 1. It gets at least one core."""
    is_local: bool = False
    """Whether the job runs on the machine that runs Snakemake, and is never submitted to a cluster.
    This is for jobs that are quick or need the network."""

    def threads(self, machine_cores: int) -> int:
        return max(1, int(self.cores * machine_cores))


class Arguments(Value):
    """The typed arguments of one stage. The stage's code is the module `nmt.stages.<stage>`."""

    stage: ClassVar[str]
    version: ClassVar[int]
    """Part of the cache key. Raise it when the stage gives a different result for the same
    arguments. That reruns the stage, and everything after it, for every user."""
    revision: ClassVar[int] = 0
    """Raise this instead of `version` when a change to a cheap stage alters only some users'
    results. It is not part of the key. The stage runs again, but later stages rerun only if its new
    result differs from the stored one."""
    resources: ClassVar[Resources]


class RunsAModel(Arguments):
    """Base of the stages that run a network. The device and the precision are not in the key."""

    operational = frozenset({"device", "precision"})

    device: Device = "auto"
    precision: Precision = "auto"


class ModelChoice(Value):
    """Points at a model folder inside a job's result, and picks the direction to translate in."""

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
        """The language of each column.

        If source and target are the same language, this returns the columns' names, `source` and
        `target`, so that the two can be told apart.
        """
        sides, stored = StoredCorpus(self.folder).sides, self.stored
        return [
            side if stored.source == stored.target else getattr(stored, side, side)
            for side in sides
        ]


class EvaluationText(Bitext):
    """A dev or test set, together with the direction in which it is to be translated."""

    direction: Direction
    """The direction of translation: either `stored` or its opposite."""

    def sources(self) -> list[str]:
        """The lines to translate.

        If `direction` is the opposite of `stored`, these are the set's first references.
        """
        return list(
            StoredCorpus(self.folder).column(self.direction.arrange((0, 1), self.stored)[0])
        )

    def references(self) -> list[list[str]]:
        """The reference translations, as one list of lines for each reference."""
        corpus = StoredCorpus(self.folder)
        columns = self.direction.arrange((range(1), range(1, len(corpus.sides))), self.stored)[1]
        return [list(corpus.column(index)) for index in columns]

    def opposite(self) -> "EvaluationText":
        return self.model_copy(update={"direction": self.direction.opposite})

    def in_key(self, name: str) -> dict[str, Any]:
        """This set's part of a cache key, under `name`, laid out as in the first release."""
        return {name: self.folder, "reverse": self.direction != self.stored}


def results_in(value: Any) -> Iterator[Path]:
    """Yield every path in `value`, at any depth, that points into another job's result."""
    if isinstance(value, Path) and is_result(value):
        yield value
    elif isinstance(value, Value | dict | list):
        parts = value if isinstance(value, list) else dict(value).values()
        for part in parts:
            yield from results_in(part)
