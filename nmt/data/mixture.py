"""Which pairs make up an epoch."""

from collections.abc import Sequence

import numpy as np

from nmt.data.pairs import Indices, Pairs


class Mixture:
    """Each part is seen a number of times. A fraction of a time is a new sample in each epoch."""

    def __init__(self, parts: Sequence[tuple[Indices, float]]) -> None:
        self._whole = np.concatenate([np.repeat(part, int(times)) for part, times in parts])
        self._sampled = [
            (part, size) for part, times in parts if (size := round(times % 1 * len(part)))
        ]

    @classmethod
    def of_all(cls, pairs: Pairs) -> "Mixture":
        return cls([(np.arange(len(pairs), dtype=np.uint32), 1)])

    def __len__(self) -> int:
        return len(self._whole) + sum(size for _, size in self._sampled)

    def total(self, lengths: Indices) -> int:
        """The sum of these over an epoch, on average."""
        sampled = sum(lengths[part].mean() * size for part, size in self._sampled)
        return int(lengths[self._whole].sum() + sampled)

    def shuffled(self, rng: np.random.Generator) -> Indices:
        samples = (rng.choice(part, size, replace=False) for part, size in self._sampled)
        members = np.concatenate([self._whole, *samples])
        rng.shuffle(members)
        return members
