"""The stages that make synthetic pairs."""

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
    """The column to translate, where one of those is a parallel corpus."""
    ratio: float | None = None
    """Translate a sample of this many lines for each pair of the `parallel` corpora."""
    parallel: list[Path] | None = None
    decoding: Decoding
    seed: int
    shard: int
    shards: int

    def identity_of_all_shards(self) -> Any:
        """The shards add up to the same text however many they are."""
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
    """The result has the sides in this order, as the real corpora have."""
    seed: int
    noise: Noise | None = None
    distilled: bool = False
    """Whether the translations become targets. Otherwise they become sources."""

    def identity(self) -> Any:
        return super().identity() | {"reverse": self.direction != self.stored}
