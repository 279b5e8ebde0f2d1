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
    repeat: int = 1
    """Times that each pair is seen in an epoch."""
    tag: int | None = None
    """A symbol that starts each source."""
    weights: NDArray[np.float32] | None = None
    """Of each pair, on top of the corpus's."""

    def example(self, row: int) -> Example:
        source = self.source[row] if self.tag is None else np.append(self.tag, self.source[row])
        weight = self.weight * (1.0 if self.weights is None else float(self.weights[row]))
        return Example(source, self.target[row], weight)


class Pairs:
    def __init__(self, corpora: Sequence[Corpus]) -> None:
        self._corpora = corpora
        self._starts = np.cumsum([0, *(len(corpus.source) for corpus in corpora)])
        # Lengths as the model sees them, with EOS and the tag.
        self.source_lengths = np.concatenate(
            [corpus.source.lengths() + 1 + (corpus.tag is not None) for corpus in corpora]
        )
        self.target_lengths = np.concatenate([corpus.target.lengths() + 1 for corpus in corpora])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def repeats(self, max_length: int) -> NDArray[np.int32]:
        """How often an epoch has each pair: never, if a side has over `max_length` subwords."""
        return np.concatenate(
            [
                (np.maximum(corpus.source.lengths(), corpus.target.lengths()) <= max_length)
                * np.int32(corpus.repeat)
                for corpus in self._corpora
            ]
        )

    def by_length(self, indices: Indices) -> Indices:
        """Sort so that neighbours need little padding. Ties keep their order."""
        source, target = self.source_lengths[indices], self.target_lengths[indices]
        longer = np.maximum(source, target)
        # Up for one length and down for the next, so that a batch can straddle the two.
        return indices[np.lexsort((np.where(longer % 2, target - source, source - target), longer))]

    def examples(self, indices: Indices) -> list[Example]:
        owners = np.searchsorted(self._starts, indices, side="right") - 1
        rows = indices - self._starts[owners]
        return [self._corpora[owner].example(row) for owner, row in zip(owners, rows, strict=True)]
