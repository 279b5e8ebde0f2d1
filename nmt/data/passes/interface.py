"""The interface through which an `Order` gets its passes, whatever the size of the corpus."""

from collections.abc import Callable, Sequence
from typing import Protocol

from numpy.random import Generator

from nmt.data.subset import Indices

WINDOW = 1 << 18
"""The size of a window: consecutive pairs that are sorted by length and cut into updates."""

Windows = Sequence[Callable[[], Indices]]
"""A pass, as one function for each window that returns its pair numbers. No window is empty."""


class Passes(Protocol):
    """Each method makes one pass over a mixture, and takes all its randomness from `rng`."""

    def shuffled(self, rng: Generator) -> Windows: ...

    def as_written(self, rng: Generator) -> Windows:
        """In the order of the files. The copies of a repeated pair are neighbours."""

    def shortest_first(self, rng: Generator) -> Windows: ...

    def easiest(self, count: int, rng: Generator) -> Windows:
        """Only the `count` pairs of the lowest complexity, shuffled."""
