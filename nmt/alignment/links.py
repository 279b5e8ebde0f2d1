"""Scoring the possible links between the sentences of two documents, and choosing among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from nmt.alignment.corridor import corridor
from nmt.alignment.evidence import DocumentWords, evidence
from nmt.alignment.lattice import SKIPS, Indices, Lattice, Scores

SHAPES = [*SKIPS, *((a, b) for a in range(1, 6) for b in range(1, 6) if a + b <= 6)]
"""The numbers of source and target sentences that a link may have."""
_LONGEST = max(map(max, SHAPES))
_USUAL_COSINE = 0.7  # a link with this cosine neither gains nor loses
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
    """The probability that exactly these sentences form a link. It is 0 if one side is empty."""


class Weights(NamedTuple):
    """The weights of a link's features. Their weighted sum is the link's score, in log space."""

    fit: float
    matches: float
    """`fit` and `matches` weigh the two measures of the module `evidence`."""
    length: float
    """The weight of the difference between the sides' lengths, as in Gale and Church (1993)."""
    ending: float
    """Added if the two sides end with different punctuation."""
    pair: float
    """Added to every link that has sentences on both sides."""
    join: float
    """Added for each joined sentence, which is any sentence of a side but its first."""
    clause: float
    """Added for each joined sentence that starts in lower case, or follows `,`, `:` or `;`."""
    fragment: float
    """Added for each joined sentence that follows an initial or an unclosed bracket."""
    gap: float
    """Added once for each run of sentences without a counterpart."""
    cosine: float
    """The weight of the cosine between the sums of the two sides' sentence vectors."""


class Utility(NamedTuple):
    """The gain function for choosing links: the alignment with the highest expected gain wins."""

    pair: float
    """The gain from a correct link with two sides. A correctly unaligned sentence gains 1."""
    cost: float
    """Subtracted for each link, so that two doubtful links do not beat one likely one."""


class _SurfaceFeatures:
    """The lengths and punctuation of a document's sentences.

    `characters`, `clauses` and `fragments` are prefix sums: entry n covers the first n sentences.
    `ending[n]` is the class of the final punctuation of sentence n - 1, or -1.
    """

    def __init__(self, sentences: Sequence[str]) -> None:
        ends = ["", *(sentence[-200:] for sentence in sentences[:-1])]
        starts_low = (sentence[:1].islower() for sentence in sentences)
        self.characters = np.cumsum([0, *map(len, sentences)])
        self.clauses = np.cumsum([0, *map(max, starts_low, map(bool, map(_OPEN_END.search, ends)))])
        self.fragments = np.cumsum([0, *map(bool, map(_CUT_SHORT.search, ends))])
        self.ending = np.array([-1, *(_ENDINGS.get(sentence[-1:], -1) for sentence in sentences)])


class Candidates:
    """The possible links between two non-empty documents, with the features of each."""

    def __init__(self, texts: Sequence[Sequence[str]], words: Sequence[DocumentWords]) -> None:
        """`texts` and `words` each have two entries: the source document's and the target's."""
        source, target = words
        self._band = corridor(source.vectors, target.vectors)
        self._lattice = Lattice(self._band, SHAPES)
        self._fit, self._matches = evidence(source, target, self._band, SHAPES)
        self._surfaces = [*map(_SurfaceFeatures, texts)]
        self._texts, self._words = texts, words

    def links(self, weights: Weights, utility: Utility, ratio: float) -> list[Link]:
        """The alignment with the highest expected utility. Each sentence is in exactly one link.

        `ratio` is the usual number of target characters for each source character.
        """
        band, scores = self._band, self._scores(weights, ratio)
        probabilities = self._lattice.posteriors(scores, weights.gap)
        # Skipping a sentence is the same link at any position in the other document, so sum those.
        for shape, place in enumerate((band.j, band.i)):
            probabilities[:, shape] = np.bincount(place, probabilities[:, shape])[place]
        expected = probabilities * [utility.pair if a and b else 1 for a, b in SHAPES]
        links, gains = [], np.where(np.isfinite(scores), expected - utility.cost, -np.inf)
        for node, shape in self._lattice.best_path(gains):
            (a, b), i, j = SHAPES[shape], int(band.i[node]), int(band.j[node])
            score = min(1.0, float(probabilities[node, shape])) if a and b else 0.0
            links.append(Link(range(i - a, i), range(j - b, j), score))
        return links

    def _scores(self, weights: Weights, ratio: float) -> Scores:
        i, j, (source, target) = self._band.i, self._band.j, self._surfaces
        scores = weights.fit * self._fit + weights.matches * self._matches
        for shape, (a, b) in [*enumerate(SHAPES)][len(SKIPS) :]:
            # Both sides are measured in characters of the language that needs more of them.
            ours = _sum_before(source.characters, i, a) * max(1, ratio)
            theirs = _sum_before(target.characters, j, b) * max(1, 1 / ratio)
            clauses = _sum_before(source.clauses, i, a - 1) + _sum_before(target.clauses, j, b - 1)
            fragments = _sum_before(source.fragments, i, a - 1) + _sum_before(
                target.fragments, j, b - 1
            )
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
        band, (ours, theirs) = self._band, map(_span_vectors, self._texts, self._words)
        a, b = np.array(SHAPES[len(SKIPS) :]).T - 1
        rows = zip(ours, band.first, band.last, strict=True)
        return np.concatenate([(theirs[j : last + 1] @ runs.T)[:, b, a] for runs, j, last in rows])


def _span_vectors(sentences: Sequence[str], words: DocumentWords) -> NDArray[np.float32]:
    """Unit vectors [N + 1, 5, D]. Entry [n, k] is for the k + 1 sentences before sentence n.

    Each is the sum of those sentences' vectors, weighted by the square roots of their lengths.
    """
    vectors = words.vectors * np.sqrt([*map(len, sentences)], dtype=np.float32)[:, None]
    runs = np.zeros((len(vectors) + 1, _LONGEST, vectors.shape[1]), np.float32)
    for back in range(min(_LONGEST, len(vectors))):
        runs[back + 1 :, back:] += vectors[: len(vectors) - back, None]
    return runs / np.linalg.norm(runs, axis=-1, keepdims=True).clip(1e-9)


def _sum_before(running: Indices, stop: Indices, count: int) -> Indices:
    """The sum of the `count` values before each `stop`, given their prefix sums."""
    return running[stop] - running[np.maximum(stop - count, 0)]
