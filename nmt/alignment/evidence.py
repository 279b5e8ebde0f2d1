"""What the words of two documents show about which sentences translate each other.

Two measures are taken from the words' affinities. Both add up over sentences, so a link of several
sentences needs no encoding of their joined text.

- *Fit* is a log-likelihood ratio as in IBM Model 1: how much better the other side explains a word
  than its whole neighbourhood does. It is negative for unrelated sentences.
- *Matches* counts the words that prefer each other to all others nearby. It shows when a clause
  has moved across a sentence boundary, so that two sentences on each side belong together.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from nmt.alignment.lattice import Band, Indices, Scores, Shape

MAX_WORDS = 256
"""Of a longer sentence, only the start is compared."""
_TRANSLATED = 0.5  # the probability that a word has a recognisable counterpart in a true link
_CHANCE_WORDS = 200  # added to each neighbourhood, which in a short document is too small to judge
_SENTENCES_AT_ONCE = 200


class Words(ABC):
    """A document's words, in a form that can be compared with those of its translation."""

    chance: ClassVar[float]
    """The usual affinity of unrelated words."""

    def __init__(self, counts: list[int], vectors: NDArray[np.float32]) -> None:
        self.offsets: Indices = np.cumsum([0, *counts])
        """Where each sentence starts among the words, and where the last ends."""
        self.vectors = vectors
        """[sentences, D], alike for sentences that translate each other."""

    @abstractmethod
    def affinity(self, ours: slice, other: Self, theirs: slice) -> NDArray[np.float32]:
        """[our words, their words]: not negative, and high where they translate each other."""


def evidence(
    source: Words, target: Words, band: Band, shapes: Sequence[Shape]
) -> tuple[Scores, Scores]:
    """The fit and the matches [nodes, shapes] of each move.

    The fit of a skip is 0, and that of a link which leaves the band is minus infinity.
    """
    most, turned = max(map(max, shapes)), band.transposed()
    there, back = _Side(source, target, band, most), _Side(target, source, turned, most)
    matched = there.matches(back.totals)
    fit, matches = np.zeros((2, band.size, len(shapes)))
    for shape, (a, b) in enumerate(shapes):
        for k in range(a if b else 0):
            nodes = band.number(band.i - k, band.j)
            fit[:, shape] += there.fit[nodes, b - 1]
            matches[:, shape] += matched[nodes, b - 1]
        for k in range(b if a else 0):
            fit[:, shape] += back.fit[turned.number(band.j - k, band.i), a - 1]
    return fit, matches


class _Side:
    """Compares each of our sentences with those of theirs that the band has near it.

    Its tables are [nodes + 1, most], with a last row for the outside. At the node (i, j), column k
    is for our sentence i - 1 and their k + 1 sentences before j.
    """

    def __init__(self, ours: Words, theirs: Words, band: Band, most: int) -> None:
        self._ours, self._theirs, self._band, self._most = ours, theirs, band, most
        self.fit = np.full((band.size + 1, most), -np.inf)
        self.totals = np.zeros(ours.offsets[-1], np.float32)
        """The affinity of each of our words to its whole neighbourhood."""
        for row, words, near, start, stop in self._rows():
            parts = (
                np.add.reduceat(a, starts, 1) for a, _, starts in self._affinities(words, near)
            )
            sums = _running(np.concatenate([*parts], 1))  # [words, sentences + 1]
            counts = theirs.offsets[near.start : near.stop + 1] - theirs.offsets[near.start]
            self.totals[words] = sums[:, -1] + ours.chance * _CHANCE_WORDS
            usual = self.totals[words, None, None] / (counts[-1] + _CHANCE_WORDS)
            mean = (sums[:, stop] - sums[:, start]) / np.maximum(counts[stop] - counts[start], 1)
            self.fit[row] = np.log(1 - _TRANSLATED + _TRANSLATED * mean / usual).sum(0)

    def matches(self, their_totals: NDArray[np.float32]) -> Scores:
        """A logarithm for each pair of sentences, since its first matches say the most."""
        table = np.zeros(self.fit.shape)
        for row, words, near, start, stop in self._rows():
            counts = []
            for affinity, others, starts in self._affinities(words, near):
                ours, theirs = affinity / self.totals[words, None], affinity / their_totals[others]
                counts.append(np.add.reduceat((ours * np.minimum(theirs, 1)).sum(0), starts))
            sums = _running(np.log1p(np.concatenate(counts)))
            table[row] = sums[stop] - sums[start]
        return table

    def _rows(self) -> Iterator[tuple[slice, slice, range, Indices, Indices]]:
        """For each of our sentences: its nodes, its words, and their sentences near it.

        Then, among those, where each entry of a table starts [nodes, most] and stops [nodes, 1].
        """
        band, offsets = self._band, self._ours.offsets
        for i in range(1, len(offsets)):
            row = slice(band.starts[i], band.starts[i + 1])
            near = range(max(0, band.first[i] - self._most), band.last[i])
            stop = band.j[row, None] - near.start
            start = np.maximum(stop - np.arange(1, self._most + 1), 0)
            yield row, slice(offsets[i - 1], offsets[i]), near, start, stop

    def _affinities(
        self, words: slice, near: range
    ) -> Iterator[tuple[NDArray[np.float32], slice, Indices]]:
        """In parts, since `near` may be a long missing passage: the affinities of our words, their
        words that these are for, and where each of their sentences starts among those."""
        for first in near[::_SENTENCES_AT_ONCE]:
            offsets = self._theirs.offsets[first : min(near.stop, first + _SENTENCES_AT_ONCE) + 1]
            others = slice(offsets[0], offsets[-1])
            affinity = self._ours.affinity(words, self._theirs, others)
            yield affinity, others, offsets[:-1] - offsets[0]


def _running(values: NDArray[np.floating]) -> Scores:
    """The sums of the first 0, 1, 2, … values along the last axis."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, -1, float, sums[..., 1:])
    return sums
