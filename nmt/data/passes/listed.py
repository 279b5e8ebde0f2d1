"""Passes that are held in memory as an array of pair numbers, at over 12 bytes per pair."""

from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from nmt.data.complexity import Complexity
from nmt.data.mixture import Mixture, sample_size
from nmt.data.pairs import Pairs
from nmt.data.passes import interface
from nmt.data.passes.interface import Windows
from nmt.data.subset import Indices, blocks


class ListedPasses:
    def __init__(self, pairs: Pairs, mixture: Mixture) -> None:
        self._pairs, self._mixture = pairs, mixture

    def shuffled(self, rng: Generator) -> Windows:
        return _split(self._shuffle(rng))

    def as_written(self, rng: Generator) -> Windows:
        return _split(np.sort(self._shuffle(rng)))

    def shortest_first(self, rng: Generator) -> Windows:
        return _split(self._pairs.by_length(self._shuffle(rng)))

    def easiest(self, count: int, rng: Generator) -> Windows:
        shuffled = self._shuffle(rng)
        easiest = np.argsort(self._complexities[shuffled], kind="stable")[:count]
        return _split(shuffled[np.sort(easiest)])

    def _shuffle(self, rng: Generator) -> Indices:
        parts = self._mixture.listed()
        whole = [np.repeat(part, int(times)) for part, times in parts]
        sizes = ((part, sample_size(part, times)) for part, times in parts)
        samples = [rng.choice(part, size, replace=False) for part, size in sizes if size]
        numbers = np.concatenate([*whole, *samples])
        rng.shuffle(numbers)
        return numbers

    @cached_property
    def _complexities(self) -> NDArray[np.float64]:
        return np.concatenate([*map(Complexity(self._pairs), blocks(range(len(self._pairs))))])


def _split(numbers: Indices) -> Windows:
    return [part.view for part in np.array_split(numbers, -(-len(numbers) // interface.WINDOW))]
