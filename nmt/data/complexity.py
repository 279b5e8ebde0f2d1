"""A measure of how hard a pair is, for the `complexity` curriculum."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from nmt.data.binarized import Sentences
from nmt.data.pairs import Pairs

_TOKENS_AT_ONCE = 1 << 19


class Complexity:
    """Length × ln(1 + the frequency rank of the rarest token), summed over a pair's two sides."""

    def __init__(self, pairs: Pairs) -> None:
        self._pairs = pairs
        self._source_ranks = _frequency_ranks([corpus.source for corpus in pairs.corpora])
        self._target_ranks = _frequency_ranks([corpus.target for corpus in pairs.corpora])

    def __call__(self, block: range) -> NDArray[np.float64]:
        """The complexity of each of these pairs."""
        return np.concatenate(
            [
                _of_sentences(corpus.source, rows, self._source_ranks)
                + _of_sentences(corpus.target, rows, self._target_ranks)
                for corpus, _, rows in self._pairs.locate(block)
            ]
        )


def _frequency_ranks(texts: Sequence[Sentences]) -> NDArray[np.uint32]:
    """The frequency rank of each token id, from 1 for the most common.

    An id cannot serve as its own rank, because ids follow the order of BPE's merges.
    """
    counts = np.zeros(1, np.int64)
    for text in texts:
        for start in range(0, len(text.ids), _TOKENS_AT_ONCE):
            more = np.bincount(text.ids[start : start + _TOKENS_AT_ONCE], minlength=len(counts))
            more[: len(counts)] += counts
            counts = more
    ranks = np.empty(len(counts), np.uint32)
    ranks[np.argsort(-counts, kind="stable")] = np.arange(1, len(counts) + 1)
    return ranks


def _of_sentences(text: Sentences, rows: slice, ranks: NDArray[np.uint32]) -> NDArray[np.float64]:
    offsets = text.offsets[rows.start : rows.stop + 1]
    rarest = np.zeros(len(offsets) - 1, np.uint32)
    cuts = np.searchsorted(offsets, range(offsets[0], offsets[-1], _TOKENS_AT_ONCE))
    for first, last in pairwise(np.unique([*cuts, len(rarest)])):
        tokens = ranks.take(text.ids[offsets[first] : offsets[last]])
        # An empty last sentence needs a valid index for `reduceat`.
        tokens = np.append(tokens, np.uint32(0))
        rarest[first:last] = np.maximum.reduceat(tokens, offsets[first:last] - offsets[first])
    return np.diff(offsets) * np.log1p(rarest)
