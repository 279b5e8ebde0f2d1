"""Passes that are computed one window at a time, which takes only a few bits per pair.

A shuffle is a `Permutation` that is evaluated at the positions of one window. A curriculum finds
its thresholds in a histogram, and then shuffles the `Subset` of pairs that lie between them.
"""

from collections import Counter
from functools import cached_property, lru_cache, partial
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from nmt.data.complexity import Complexity
from nmt.data.mixture import Mixture
from nmt.data.pairs import Pairs, group_by_owner
from nmt.data.passes import interface
from nmt.data.passes.interface import Windows
from nmt.data.permutation import Permutation
from nmt.data.subset import Indices

_LEVEL_SHIFT = 12  # low bits dropped from a float32, which leaves 11 of the mantissa


class ComputedPasses:
    def __init__(self, pairs: Pairs, mixture: Mixture) -> None:
        self._pairs, self._mixture = pairs, mixture

    def shuffled(self, rng: Generator) -> Windows:
        return _shuffle(self._mixture.drawn(rng), rng)

    def as_written(self, rng: Generator) -> Windows:
        parts = self._mixture.drawn(rng).parts
        # Start windows often enough that no part puts more than `WINDOW` pairs into one.
        steps = ((part, max(1, interface.WINDOW // int(times))) for part, times in parts)
        starts = np.unique(np.concatenate([p.at(np.arange(0, len(p), step)) for p, step in steps]))

        def window(rows: range) -> Indices:
            copies = [np.repeat(part.numbers(rows), int(times)) for part, times in parts]
            return np.sort(np.concatenate(copies))

        spans = pairwise([*starts.tolist(), len(self._pairs)])
        return [partial(window, range(*span)) for span in spans]

    def shortest_first(self, rng: Generator) -> Windows:
        """Order by length: take the ranges of `_length_bands` in turn, and sort each window.

        The pairs of a range are shuffled before they are cut into windows.
        """
        epoch, seed = self._mixture.drawn(rng), int(rng.integers(1 << 63))

        @lru_cache(1)
        def of_band(band: range) -> Windows:
            def is_within(block: range) -> NDArray[np.bool_]:
                longer = self._longer_side(block)
                return (longer >= band.start) & (longer < band.stop)

            return _shuffle(epoch.where(is_within), np.random.default_rng([seed, band.start]))

        def window(band: range, number: int) -> Indices:
            return self._pairs.by_length(of_band(band)[number]())

        return [
            partial(window, band, number)
            for band, size in self._length_bands(epoch)
            for number in range(-(-size // interface.WINDOW))
        ]

    def easiest(self, count: int, rng: Generator) -> Windows:
        """About the `count` easiest pairs, shuffled.

        Complexities are rounded, so pairs up to 0.05% above the cut-off may be included.
        """
        highest = np.searchsorted(self._pairs_up_to_level, count)
        easy = self._mixture.where(lambda block: self._level(block) <= highest)
        # If the fractional repeats of so few pairs all round to no pairs, try twice as many.
        if not easy and count < len(self._mixture):
            return self.easiest(2 * count, rng)
        return _shuffle(easy.drawn(rng), rng)

    def _longer_side(self, block: range) -> NDArray[np.int32]:
        return np.maximum(*self._pairs.lengths(block))

    def _length_bands(self, epoch: Mixture) -> list[tuple[range, int]]:
        """Ranges of lengths, each with its number of pairs.

        Rare lengths are merged into one range while they fit in a window.
        """
        sizes = Counter[int]()
        for part, times in epoch.parts:
            for lengths in part.values(self._longer_side):
                counts = np.bincount(lengths)
                sizes.update({n: int(counts[n] * times) for n in np.flatnonzero(counts).tolist()})
        bands: list[tuple[range, int]] = []
        for length, size in sorted(sizes.items()):
            start = length
            if bands and bands[-1][1] + size <= interface.WINDOW:
                band, earlier = bands.pop()
                start, size = band.start, earlier + size
            bands.append((range(start, length + 1), size))
        return bands

    def _level(self, block: range) -> NDArray[np.int32]:
        """Each pair's level: the top bits of its complexity as a float32, which sort alike."""
        return self._complexity(block).astype(np.float32).view(np.int32) >> _LEVEL_SHIFT

    @cached_property
    def _complexity(self) -> Complexity:
        return Complexity(self._pairs)

    @cached_property
    def _pairs_up_to_level(self) -> NDArray[np.float64]:
        """For each level, the expected number of an epoch's pairs at that level or below."""
        histogram = np.zeros(1 << 31 - _LEVEL_SHIFT)
        for part, times in self._mixture.parts:
            for levels in part.values(self._level):
                np.add.at(histogram, levels, float(times))
        return histogram.cumsum()


def _shuffle(epoch: Mixture, rng: Generator) -> Windows:
    """Shuffle an epoch, by numbering every copy of every pair and permuting those numbers."""
    size = len(epoch)
    starts = np.cumsum([0, *(len(part) * int(times) for part, times in epoch.parts)])
    permutation = Permutation(size, rng)

    def window(start: int) -> Indices:
        stop = min(start + interface.WINDOW, size)
        numbers = np.empty(stop - start, np.int64)
        for owner, places, copies in group_by_owner(starts, permutation[np.arange(start, stop)]):
            part, times = epoch.parts[owner]
            numbers[places] = part.at(copies // int(times))
        return numbers

    return [partial(window, start) for start in range(0, size, interface.WINDOW)]
