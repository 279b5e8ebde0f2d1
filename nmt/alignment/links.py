"""Scoring the possible links between the sentences of two documents, and choosing among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from nmt.alignment.corridor import corridor
from nmt.alignment.evidence import Words, evidence
from nmt.alignment.lattice import SKIPS, Indices, Lattice, Scores

SHAPES = [*SKIPS, *((a, b) for a in range(1, 6) for b in range(1, 6) if a + b <= 6)]
"""The numbers of source and target sentences that a link may have."""
_LONGEST = max(map(max, SHAPES))
_USUAL_COSINE = 0.7  # which counts neither for a link nor against it
_ENDINGS = {
    mark: n for n, marks in enumerate((".。।", ":：", ";；", "?？؟", "!！")) for mark in marks
}
_OPEN_END = regex.compile(r"[,;:、，；：]$")
_CUT_SHORT = regex.compile(r"\([^()]*$|\b\p{Lu}\p{L}? ?\.$")


@dataclass(frozen=True)
class Link:
    """Sentences that translate each other, by their numbers from 0. One side may have none."""

    source: range
    target: range
    score: float
    """The probability that exactly these belong together. It is 0 if one side is empty."""

    @property
    def is_pair(self) -> bool:
        return bool(self.source and self.target)


class Weights(NamedTuple):
    """What each kind of evidence adds to a score, as a logarithm of odds."""

    fit: float
    matches: float
    """These two are the words' `evidence`."""
    length: float
    """For the difference of the two sides' lengths, as in Gale and Church (1993)."""
    ending: float
    """For sides that end with different punctuation."""
    pair: float
    """For having two sides."""
    join: float
    """For each sentence of a side after its first."""
    clause: float
    """For each such sentence that starts in lower case, or follows a colon or a semicolon."""
    fragment: float
    """For each such sentence that follows an initial or an open bracket."""
    gap: float
    """For each run of sentences without a counterpart."""
    cosine: float
    """For the cosine between the sums of the two sides' sentence vectors."""


class Stakes(NamedTuple):
    """The chosen links are those with the highest expected worth, less their price."""

    pair: float
    """The worth of a right pair. A sentence that is rightly left alone is worth 1."""
    price: float
    """The price of each link, so that two doubtful ones do not beat one likely one."""


class _Outline:
    """What a document shows without its words. Entry n is for its first n sentences."""

    def __init__(self, sentences: Sequence[str]) -> None:
        ends = ["", *(sentence[-200:] for sentence in sentences[:-1])]
        starts_low = (sentence[:1].islower() for sentence in sentences)
        self.characters = np.cumsum([0, *map(len, sentences)])
        self.clauses = np.cumsum([0, *map(max, starts_low, map(bool, map(_OPEN_END.search, ends)))])
        self.fragments = np.cumsum([0, *map(bool, map(_CUT_SHORT.search, ends))])
        self.ending = np.array([-1, *(_ENDINGS.get(sentence[-1:], -1) for sentence in sentences)])


class Candidates:
    """The possible links of two documents, with the evidence for each. Neither may be empty."""

    def __init__(self, texts: Sequence[Sequence[str]], words: Sequence[Words]) -> None:
        """Each argument has the source's and the target's."""
        source, target = words
        self._band = corridor(source.vectors, target.vectors)
        self._lattice = Lattice(self._band, SHAPES)
        self._fit, self._matches = evidence(source, target, self._band, SHAPES)
        self._outlines = [*map(_Outline, texts)]
        self._texts, self._words = texts, words

    def links(self, weights: Weights, stakes: Stakes, ratio: float) -> list[Link]:
        """The links of which the most can be expected to be right. Each sentence is in one.

        `ratio` is the usual number of target characters for each source character.
        """
        band, scores = self._band, self._scores(weights, ratio)
        probabilities = self._lattice.probabilities(scores, weights.gap)
        # A sentence without a counterpart is the same link wherever the other side has got to.
        for shape, place in enumerate((band.j, band.i)):
            probabilities[:, shape] = np.bincount(place, probabilities[:, shape])[place]
        worth = probabilities * [stakes.pair if a and b else 1 for a, b in SHAPES]
        links, gains = [], np.where(np.isfinite(scores), worth - stakes.price, -np.inf)
        for node, shape in self._lattice.best_way(gains):
            (a, b), i, j = SHAPES[shape], int(band.i[node]), int(band.j[node])
            score = min(1.0, float(probabilities[node, shape])) if a and b else 0.0
            links.append(Link(range(i - a, i), range(j - b, j), score))
        return links

    def _scores(self, weights: Weights, ratio: float) -> Scores:
        i, j, (source, target) = self._band.i, self._band.j, self._outlines
        scores = weights.fit * self._fit + weights.matches * self._matches
        for shape, (a, b) in [*enumerate(SHAPES)][len(SKIPS) :]:
            # Both sides are measured in characters of the language that needs more of them.
            ours = _last(source.characters, i, a) * max(1, ratio)
            theirs = _last(target.characters, j, b) * max(1, 1 / ratio)
            clauses = _last(source.clauses, i, a - 1) + _last(target.clauses, j, b - 1)
            fragments = _last(source.fragments, i, a - 1) + _last(target.fragments, j, b - 1)
            scores[:, shape] += (
                weights.length * np.log1p((ours - theirs) ** 2 / (10 * (ours + theirs) + 100))
                + weights.ending * (source.ending[i] != target.ending[j])
                + weights.pair
                + weights.join * (a + b - 2)
                + weights.clause * clauses
                + weights.fragment * fragments
            )
        if weights.cosine:
            scores[:, len(SKIPS) :] += weights.cosine * (self._cosines - _USUAL_COSINE)
        return scores

    @cached_property
    def _cosines(self) -> Scores:
        """The cosine [nodes, shapes] of each move that has two sides."""
        band, (ours, theirs) = self._band, map(_runs, self._texts, self._words)
        a, b = np.array(SHAPES[len(SKIPS) :]).T - 1
        rows = zip(ours, band.first, band.last, strict=True)
        return np.concatenate([(theirs[j : last + 1] @ runs.T)[:, b, a] for runs, j, last in rows])


def _runs(sentences: Sequence[str], words: Words) -> NDArray[np.float32]:
    """Unit vectors [N + 1, 5, D] for the 1 to 5 sentences before each place.

    A longer sentence counts for more in the sum, by the square root of its length.
    """
    vectors = words.vectors * np.sqrt([*map(len, sentences)], dtype=np.float32)[:, None]
    runs = np.zeros((len(vectors) + 1, _LONGEST, vectors.shape[1]), np.float32)
    for back in range(min(_LONGEST, len(vectors))):
        runs[back + 1 :, back:] += vectors[: len(vectors) - back, None]
    return runs / np.linalg.norm(runs, axis=-1, keepdims=True).clip(1e-9)


def _last(running: Indices, stop: Indices, count: int) -> Indices:
    """From running sums, the sum of the `count` values before each `stop`."""
    return running[stop] - running[np.maximum(stop - count, 0)]
