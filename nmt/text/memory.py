"""A translation memory: finding the stored pair whose source is most similar to a new one.

An inverted index proposes the sources that share the rarest words with the new one, and RapidFuzz
compares only those, so the time of a lookup hardly depends on the size of the memory.
"""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from nmt.text.glossary import TOKEN
from nmt.text.segment import Preparation, Segment
from nmt.text.spacing import single_spaced

MIN_SIMILARITY = 0.5
_NEARLY_EXACT = 0.99
_STEM = 5  # a word is indexed by this many first letters, so that its inflections are found
_POSTINGS = 30_000  # index entries that one lookup reads at most
_CANDIDATES = 100  # sources that one lookup compares by edit distance at most
_MAX_CHARACTERS = 5000  # a longer text matches exactly or not at all


@dataclass(frozen=True)
class Match:
    """A pair from the translation memory, with its similarity to the sentence being translated."""

    similarity: float
    """1 - (edit distance between the two sources) / (length of the longer one), in characters.
    Inline codes are masked before the comparison. Only an exact match has 1."""
    source: str
    target: str

    @property
    def is_exact(self) -> bool:
        return self.similarity == 1


class FuzzyIndex:
    """An index of texts, for finding the one that is nearest to a query by edit distance."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts, self._numbers = texts, dict[str, int]()
        words, counts = array("i"), array("i")
        for text in texts:
            stems = _stems(text)
            words.extend(self._numbers.setdefault(stem, len(self._numbers)) for stem in stems)
            counts.append(len(stems))
        self._counts = np.asarray(counts)
        owners = np.repeat(np.arange(len(texts), dtype=np.int32), self._counts)
        self._postings = owners[np.argsort(words, kind="stable")]
        self._starts = np.append(0, np.bincount(np.asarray(words)).cumsum())

    def nearest(self, text: str, other: bool = False) -> tuple[int, float] | None:
        """The index and similarity of the nearest text, or None if none reaches `MIN_SIMILARITY`.

        With `other`, texts that equal the query are skipped.
        """
        rows = self._candidates(text).tolist() if len(text) <= _MAX_CHARACTERS else []
        choices = {row: self._texts[row] for row in rows if not other or self._texts[row] != text}
        best = process.extractOne(
            text, choices, scorer=Levenshtein.normalized_similarity, score_cutoff=MIN_SIMILARITY
        )
        return (best[2], best[1]) if best else None

    def _candidates(self, text: str) -> NDArray[np.int32]:
        """The indices of the texts that share the most rare stems with `text`."""
        stems, starts = _stems(text), self._starts
        known = (self._numbers[stem] for stem in stems if stem in self._numbers)
        postings = sorted((self._postings[starts[n] : starts[n + 1]] for n in known), key=len)
        if not postings:
            return self._postings[:0]
        read = max(1, int(np.searchsorted(np.cumsum([*map(len, postings)]), _POSTINGS)))
        rows, shared = np.unique(np.concatenate(postings[:read])[:_POSTINGS], return_counts=True)
        overlap = shared / np.maximum(self._counts[rows], len(stems))
        return rows[np.argsort(-overlap, kind="stable")[:_CANDIDATES]]


class Memory:
    """Earlier translations, looked up by their source."""

    def __init__(self, pairs: Iterable[tuple[str, str]], preparation: Preparation) -> None:
        """Index the pairs by their source, with its inline codes masked by `preparation`.

        Two sources that differ only in their codes therefore match.
        """
        self._preparation = preparation
        self._pairs: dict[str, list[tuple[str, str]]] = {}
        for source, target in pairs:
            if (
                source.strip()
                and target.strip()
                and (segment := preparation.segment_or_none(source))
            ):
                self._pairs.setdefault(segment.text, []).append((segment.source, target))
        self._keys = list(self._pairs)
        self._index = FuzzyIndex(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def lookup(self, segment: Segment) -> Match | None:
        """The most similar stored pair, or None if none reaches `MIN_SIMILARITY`.

        If the stored source has several translations, the commonest one is returned.
        """
        if pairs := self._pairs.get(segment.text):
            same = [pair for pair in pairs if pair[0] == segment.source]
            match = Match(1.0, *_commonest(same or pairs))
            is_exact = same or self._fits(match, segment)
            return match if is_exact else replace(match, similarity=_NEARLY_EXACT)
        if not (found := self._index.nearest(segment.text)):
            return None
        similarity = min(round(found[1], 3), _NEARLY_EXACT)
        return Match(similarity, *_commonest(self._pairs[self._keys[found[0]]]))

    def masked_target(self, match: Match) -> str:
        """The match's translation, with each code replaced by its symbol in the match's source."""
        return self._preparation.segment(match.source).mask(match.target)

    def exact_translation(self, match: Match, segment: Segment) -> str:
        """The translation of an exact match, with its codes replaced by those of `segment`."""
        if match.source == segment.source:
            return single_spaced(match.target)
        return segment.restore(self.masked_target(match))[0]

    def _fits(self, match: Match, segment: Segment) -> bool:
        """Whether the codes of `segment` can replace those of the match without any repair."""
        theirs = self._preparation.segment(match.source)
        return theirs.shape == segment.shape and not segment.restore(theirs.mask(match.target))[1]


def _stems(text: str) -> list[str]:
    return list(dict.fromkeys(word[:_STEM] for word in TOKEN.findall(text.casefold())))


def _commonest(pairs: list[tuple[str, str]]) -> tuple[str, str]:
    return Counter(pairs).most_common(1)[0][0]
