"""Several binarized corpora as one numbered set of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nmt.data.batch import Example
from nmt.data.binarized import Sentences

Indices = NDArray[np.integer]


@dataclass(frozen=True)
class Corpus:
    source: Sentences
    target: Sentences
    weight: float = 1.0
    tags: tuple[int, ...] = ()
    """Symbols that start each source."""
    weights: NDArray[np.float32] | None = None
    """Of each pair, on top of the corpus's."""
    right_to_left: bool = False
    """Whether targets are reversed."""

    def example(self, row: int) -> Example:
        source = np.append(self.tags, self.source[row]) if self.tags else self.source[row]
        weight = self.weight * (1.0 if self.weights is None else float(self.weights[row]))
        return Example(source, self.target[row][:: -1 if self.right_to_left else 1], weight)


class Pairs:
    def __init__(self, corpora: Sequence[Corpus]) -> None:
        self.corpora = corpora
        self._starts = np.cumsum([0, *(len(corpus.source) for corpus in corpora)])
        # Lengths as the model sees them, with EOS and the tags.
        self.source_lengths = np.concatenate(
            [corpus.source.lengths() + 1 + len(corpus.tags) for corpus in corpora]
        )
        self.target_lengths = np.concatenate([corpus.target.lengths() + 1 for corpus in corpora])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def fitting(self, max_length: int) -> NDArray[np.bool_]:
        """Which pairs have at most `max_length` subwords on each side."""
        lengths = (np.maximum(c.source.lengths(), c.target.lengths()) for c in self.corpora)
        return np.concatenate([longer <= max_length for longer in lengths])

    def by_length(self, indices: Indices) -> Indices:
        """Sort so that neighbours need little padding. Ties keep their order."""
        source, target = self.source_lengths[indices], self.target_lengths[indices]
        longer = np.maximum(source, target)
        # Up for one length and down for the next, so that a batch can straddle the two.
        return indices[np.lexsort((np.where(longer % 2, target - source, source - target), longer))]

    def examples(self, indices: Indices) -> list[Example]:
        owners = np.searchsorted(self._starts, indices, side="right") - 1
        rows = indices - self._starts[owners]
        return [self.corpora[owner].example(row) for owner, row in zip(owners, rows, strict=True)]
