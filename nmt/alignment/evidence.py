"""Scoring possible links between sentences by their words.

The affinity of a source word and a target word is high if they translate each other. A sentence's
neighbourhood is the other document's sentences that the band allows it to be linked with. Two
measures are computed from the affinities. Both add up over sentences, so a link of several
sentences needs no encoding of their joined text.

- *Fit* is a log-likelihood ratio as in IBM Model 1: how much better the link's other side explains
  a word than the whole neighbourhood does. It is negative for unrelated sentences.
- *Matches* is a soft count of the word pairs that are each other's best match in the neighbourhood.
  It shows when a clause has moved across a sentence boundary, so that two sentences on each side
  belong together.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from nmt.alignment.lattice import Band, Indices, Scores, Shape

MAX_WORDS = 256
"""Only this many words from the start of a sentence are compared."""
_TRANSLATED = 0.5  # the probability that a word has a recognisable counterpart in a true link
# Each neighbourhood is smoothed with this many unrelated words, for the sake of short documents.
_CHANCE_WORDS = 200
_SENTENCES_AT_ONCE = 200


class DocumentWords(ABC):
    """A document's words, in a form that can be compared with those of its translation."""

    chance: ClassVar[float]
    """The usual affinity of unrelated words."""

    def __init__(self, counts: list[int], vectors: NDArray[np.float32]) -> None:
        """`counts` has the number of words in each sentence."""
        self.offsets: Indices = np.cumsum([0, *counts])
        """The index of each sentence's first word, and then the total number of words."""
        self.vectors = vectors
        """Sentence vectors [sentences, D], which are similar for translations of each other."""

    @abstractmethod
    def affinity(self, ours: slice, other: Self, theirs: slice) -> NDArray[np.float32]:
        """The affinities [ours, theirs] of a slice of these words to a slice of `other`.

        They are never negative.
        """


def evidence(
    source: DocumentWords, target: DocumentWords, band: Band, shapes: Sequence[Shape]
) -> tuple[Scores, Scores]:
    """Compute the two measures, fit and matches, for each move. Both are [nodes, shapes].

    `lattice` defines moves, nodes and shapes. A move that skips a sentence has a fit of 0, and a
    link that leaves the band has a fit of minus infinity.
    """
    max_span, transposed = max(map(max, shapes)), band.transposed()
    forward, backward = (
        _OneDirection(source, target, band, max_span),
        _OneDirection(target, source, transposed, max_span),
    )
    matched = forward.matches(backward.totals)
    fit, matches = np.zeros((2, band.size, len(shapes)))
    for shape, (a, b) in enumerate(shapes):
        for k in range(a if b else 0):
            nodes = band.number(band.i - k, band.j)
            fit[:, shape] += forward.fit[nodes, b - 1]
            matches[:, shape] += matched[nodes, b - 1]
        for k in range(b if a else 0):
            fit[:, shape] += backward.fit[transposed.number(band.j - k, band.i), a - 1]
    return fit, matches


class _OneDirection:
    """Compares each sentence of one document (ours) with its neighbourhood in the other (theirs).

    Its tables are [nodes + 1, max_span], where the last row stands for nodes outside the band. At
    the node (i, j), column k is for our sentence i - 1 and their k + 1 sentences before j.
    """

    def __init__(
        self, ours: DocumentWords, theirs: DocumentWords, band: Band, max_span: int
    ) -> None:
        self._ours, self._theirs, self._band, self._max_span = ours, theirs, band, max_span
        self.fit = np.full((band.size + 1, max_span), -np.inf)
        self.totals = np.zeros(ours.offsets[-1], np.float32)
        """For each of our words, the sum of its affinities to its whole neighbourhood."""
        for row, words, near, start, stop in self._rows():
            parts = (
                np.add.reduceat(a, starts, 1) for a, _, starts in self._affinities(words, near)
            )
            sums = _prefix_sums(np.concatenate([*parts], 1))  # [words, sentences + 1]
            counts = theirs.offsets[near.start : near.stop + 1] - theirs.offsets[near.start]
            self.totals[words] = sums[:, -1] + ours.chance * _CHANCE_WORDS
            usual = self.totals[words, None, None] / (counts[-1] + _CHANCE_WORDS)
            mean = (sums[:, stop] - sums[:, start]) / np.maximum(counts[stop] - counts[start], 1)
            self.fit[row] = np.log(1 - _TRANSLATED + _TRANSLATED * mean / usual).sum(0)

    def matches(self, their_totals: NDArray[np.float32]) -> Scores:
        """The table of matches. `their_totals` are the `totals` of the opposite direction.

        Each pair of sentences adds log(1 + its matches), since the first few are the most
        informative.
        """
        table = np.zeros(self.fit.shape)
        for row, words, near, start, stop in self._rows():
            counts = []
            for affinity, others, starts in self._affinities(words, near):
                ours, theirs = affinity / self.totals[words, None], affinity / their_totals[others]
                counts.append(np.add.reduceat((ours * np.minimum(theirs, 1)).sum(0), starts))
            sums = _prefix_sums(np.log1p(np.concatenate(counts)))
            table[row] = sums[stop] - sums[start]
        return table

    def _rows(self) -> Iterator[tuple[slice, slice, range, Indices, Indices]]:
        """Yield `(row, words, near, start, stop)` for each of our sentences.

        `row` slices the sentence's nodes, `words` slices its words, and `near` is its
        neighbourhood. Each table entry covers their sentences from `start` [nodes, max_span] to
        `stop` [nodes, 1], counted from the beginning of `near`.
        """
        band, offsets = self._band, self._ours.offsets
        for i in range(1, len(offsets)):
            row = slice(band.starts[i], band.starts[i + 1])
            near = range(max(0, band.first[i] - self._max_span), band.last[i])
            stop = band.j[row, None] - near.start
            start = np.maximum(stop - np.arange(1, self._max_span + 1), 0)
            yield row, slice(offsets[i - 1], offsets[i]), near, start, stop

    def _affinities(
        self, words: slice, near: range
    ) -> Iterator[tuple[NDArray[np.float32], slice, Indices]]:
        """Yield the affinities of our `words` to their sentences `near`, in chunks to bound memory.

        Each chunk has the affinities, the slice of their words that it covers, and the offset of
        each of their sentences in that slice.
        """
        for first in near[::_SENTENCES_AT_ONCE]:
            offsets = self._theirs.offsets[first : min(near.stop, first + _SENTENCES_AT_ONCE) + 1]
            others = slice(offsets[0], offsets[-1])
            affinity = self._ours.affinity(words, self._theirs, others)
            yield affinity, others, offsets[:-1] - offsets[0]


def _prefix_sums(values: NDArray[np.floating]) -> Scores:
    """The sums of the first 0, 1, 2, … values along the last axis."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, -1, float, sums[..., 1:])
    return sums
