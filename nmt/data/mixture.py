"""Which pairs make up an epoch, and how many times each occurs in it."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from nmt.data.pairs import Pairs
from nmt.data.subset import Indices, Mask, Subset


class Mixture:
    """Sets of pairs, each with the number of times that it occurs in an epoch.

    The number may be fractional: with 2.25, an epoch has every pair twice, and a quarter of them a
    third time. That quarter is sampled anew in each epoch.
    """

    def __init__(self, parts: Sequence[tuple[Subset, float]]) -> None:
        self.parts = parts

    @classmethod
    def of_all(cls, pairs: Pairs) -> "Mixture":
        return cls([(Subset(range(len(pairs))), 1)])

    def __len__(self) -> int:
        """The number of pairs in an epoch."""
        return sum(int(times) * len(part) + sample_size(part, times) for part, times in self.parts)

    def total(self, of_each_part: Sequence[int]) -> int:
        """The expected sum over an epoch of a quantity such as tokens, given each part's sum."""
        parts = [(*part, total) for part, total in zip(self.parts, of_each_part, strict=True)]
        whole = sum(total * int(times) for _, times, total in parts)
        sampled = sum(total / len(p) * sample_size(p, times) for p, times, total in parts if p)
        return int(whole + sampled)

    def where(self, keep: Callable[[range], Mask]) -> "Mixture":
        """The same mixture, restricted to the pairs for which `keep` is true."""
        return Mixture([(part.where(keep), times) for part, times in self.parts if times])

    def drawn(self, rng: np.random.Generator) -> "Mixture":
        """Draw one epoch, as a mixture in which every set occurs a whole number of times.

        A set that occurs 2.25 times becomes that set twice, and a random quarter of it once.
        """
        whole = [(part, int(times)) for part, times in self.parts if times >= 1]
        sizes = ((part, sample_size(part, times)) for part, times in self.parts)
        return Mixture([*whole, *((part.sample(size, rng), 1) for part, size in sizes if size)])

    def listed(self) -> list[tuple[Indices, float]]:
        """The parts as arrays of pair numbers."""
        return [(part.numbers(), times) for part, times in self.parts]


class FixedSample(Mixture):
    """A seeded sample of up to `size` pairs within `max_length`. It is the same in every epoch."""

    def __init__(self, pairs: Pairs, max_length: int, size: int, seed: int) -> None:
        self._fitting, self._seed = partial(pairs.fitting, max_length), seed
        super().__init__([(self._fitting().sample(size, np.random.default_rng(seed)), 1)])

    def listed(self) -> list[tuple[Indices, float]]:
        """The sample as an array of pair numbers, for `ListedPasses`.

        It is as large as the sample in `parts`, but is drawn differently and has other members.
        That must stay so, because resuming an older checkpoint depends on these members.
        """
        shuffled = np.random.default_rng(self._seed).permutation(self._fitting().numbers())
        return [(shuffled[: len(self)], 1)]


def sample_size(part: Subset | Indices, times: float) -> int:
    """The number of pairs that the fractional part of `times` adds to an epoch."""
    return round(times % 1 * len(part))
