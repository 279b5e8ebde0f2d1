"""Arguments of the stages that make synthetic pairs, by back-translation or distillation."""

from pathlib import Path
from typing import Any

from nmt.direction import Direction
from nmt.plan.arguments.base import Arguments, ModelChoice, Resources, RunsAModel
from nmt.settings.backtranslation import Noise
from nmt.settings.decoding import Decoding


class Backtranslate(RunsAModel):
    stage, version = "backtranslate", 1
    resources = Resources(mem_mb=4000, minutes=480, cores=0.25)

    selection: ModelChoice
    monolingual: list[Path]
    """The corpora to translate."""
    column: int | None = None
    """The index of the column to translate, in any of those corpora that is parallel."""
    ratio: float | None = None
    """If set, translate only a random sample, of this many lines per pair in `parallel`."""
    parallel: list[Path] | None = None
    decoding: Decoding
    seed: int
    shard: int
    shards: int

    def identity_of_all_shards(self) -> Any:
        """The values that identify the text of all shards together, for the key of `synthesize`.

        The number of shards is left out, because it does not change the joined text.
        """
        own = {name: value for name, value in self.identity().items() if "shard" not in name}
        return [self.version, {"ratio": None, "parallel": None} | own]


class Distill(Backtranslate):
    stage, version = "distill", 1


class Synthesize(Arguments):
    stage, version = "synthesize", 1
    resources = Resources(mem_mb=2000, minutes=120, cores=1)
    operational = frozenset({"shards", "direction", "stored"})

    shards: list[Path]
    text: Path
    direction: Direction
    """The direction of the model that will train on the pairs."""
    stored: Direction
    """The order of the two sides in the result, which is the same as in the real corpora."""
    seed: int
    noise: Noise | None = None
    distilled: bool = False
    """True if the machine translations become targets (distillation), and false if they become
    sources (back-translation)."""

    def identity(self) -> Any:
        return super().identity() | {"reverse": self.direction != self.stored}
