"""Several binarized corpora as one numbered set of pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from nmt.data.batch import Batch, cut_by_padded_size, pad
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

    def batches(self, indices: Indices, max_tokens: int) -> Iterator[Batch]:
        """These pairs in order, in batches of at most `max_tokens` padded tokens a side."""
        lengths = np.maximum(self.source_lengths[indices], self.target_lengths[indices]).tolist()
        runs = list(cut_by_padded_size(lengths, max_tokens))
        if len(runs) > 1:  # spread evenly if they fit, as a small remainder wastes a pass
            rows = -(-len(lengths) // len(runs))
            if rows * max(lengths) <= max_tokens:
                runs = [slice(start, start + rows) for start in range(0, len(lengths), rows)]
        for run in runs:
            yield self._collate(indices[run])

    def _collate(self, indices: Indices) -> Batch:
        owners = np.searchsorted(self._starts, indices, side="right") - 1
        sources, targets, weights = [], [], []
        for owner, row in zip(owners, indices - self._starts[owners], strict=True):
            corpus = self._corpora[owner]
            source = corpus.source[row]
            sources.append(source if corpus.tag is None else np.append(corpus.tag, source))
            targets.append(corpus.target[row])
            weights.append(corpus.weight)
        return Batch(pad(sources), pad(targets), torch.tensor(weights))
