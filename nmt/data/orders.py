"""The order of each pass over the pairs: shuffled, as written, or by a curriculum."""

from dataclasses import dataclass

from numpy.random import Generator

from nmt.data.passes.interface import Passes, Windows

_EASIEST = 200  # pairs in the first pass of the complexity curriculum


class Order:
    """The default order, in which every pass is shuffled. Passes are numbered from 0."""

    def windows(self, passes: Passes, number: int, epoch_size: int, rng: Generator) -> Windows:
        return passes.shuffled(rng)

    def shuffles(self, number: int) -> bool:
        """Whether this pass's windows are sorted by length, and their updates then shuffled."""
        return True


class AsWritten(Order):
    """Every pass has the order of the files."""

    def windows(self, passes: Passes, number: int, epoch_size: int, rng: Generator) -> Windows:
        return passes.as_written(rng)

    def shuffles(self, number: int) -> bool:
        return False


@dataclass(frozen=True)
class ShortestFirst(Order):
    """The first `epochs` passes are sorted by length, and the rest are shuffled."""

    epochs: int

    def windows(self, passes: Passes, number: int, epoch_size: int, rng: Generator) -> Windows:
        return passes.shuffled(rng) if self.shuffles(number) else passes.shortest_first(rng)

    def shuffles(self, number: int) -> bool:
        return number >= self.epochs


class EasiestFirst(Order):
    """The complexity curriculum: passes have only the easiest pairs, twice as many each time."""

    def windows(self, passes: Passes, number: int, epoch_size: int, rng: Generator) -> Windows:
        count = _EASIEST << min(number, 40)
        return passes.easiest(count, rng) if count < epoch_size else passes.shuffled(rng)
