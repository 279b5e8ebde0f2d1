"""Comparing words without a model: by spelling, and by a lexicon learnt from linked sentences.

Words are cut to their first letters, which joins inflected forms and finds names and cognates.
"""

import unicodedata
from collections.abc import Sequence
from typing import Self

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from nmt.alignment.evidence import MAX_WORDS, Words
from nmt.alignment.lattice import Indices

# In a script without spaces, each character counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = regex.compile(rf"\d+|[{_UNSPACED}]|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+|[?!:;(%]", regex.V1)
_ACCENTS = regex.compile(r"[\u0300-\u036f]")
_STEM = 5
_TRANSLATIONS = 3  # for each word
_MIN_DICE = 0.1
_DIMENSIONS = 512


class Stems(dict[str, int]):
    """A number for each stem. Both languages share them, so equal stems have equal numbers."""

    def of(self, sentence: str) -> Indices:
        decomposed = _ACCENTS.sub("", unicodedata.normalize("NFKD", sentence.casefold()))
        words = _WORD.findall(unicodedata.normalize("NFC", decomposed))[:MAX_WORDS] or [""]
        return np.array([self.setdefault(_stem(word), len(self)) for word in words])


def _stem(word: str) -> str:
    if word.isdecimal():
        return "".join(str(unicodedata.decimal(digit)) for digit in word)
    return word[:_STEM]


class Lexicon:
    """For each stem, those of the other language that may translate it. The first is itself."""

    def __init__(self, stems: int, ours: Sequence[Indices], theirs: Sequence[Indices]) -> None:
        """`ours` and `theirs` are the two sides of the links to learn from, which may be none."""
        self.translations = np.repeat(np.arange(stems)[:, None], 1 + _TRANSLATIONS, 1)
        self.weights = np.zeros(self.translations.shape, np.float32)
        self.weights[:, 0] = 1
        if not ours:
            return
        left, right = _occurrences(ours, stems), _occurrences(theirs, stems)
        together = (left.T @ right).tocoo()
        # Dice's coefficient, less one meeting, so that no link is evidence for itself.
        apart = left.sum(0)[together.row] + right.sum(0)[together.col]
        dice = 2 * (together.data - 1) / apart
        is_kept = (dice > _MIN_DICE) & (together.row != together.col)
        word, translation, dice = together.row[is_kept], together.col[is_kept], dice[is_kept]
        order = np.lexsort((translation, -dice, word))
        rank = np.arange(len(order)) - np.searchsorted(word[order], word[order])
        best, column = order[rank < _TRANSLATIONS], 1 + rank[rank < _TRANSLATIONS]
        self.translations[word[best], column] = translation[best]
        self.weights[word[best], column] = dice[best] ** 2


def _occurrences(texts: Sequence[Indices], stems: int) -> sparse.csr_array:
    """[texts, stems]: 1 where a text has a stem."""
    distinct = [np.unique(text) for text in texts]
    columns, starts = np.concatenate(distinct), np.cumsum([0, *map(len, distinct)])
    return sparse.csr_array((np.ones(len(columns), np.int32), columns, starts), (len(texts), stems))


class SpeltWords(Words):
    chance = 0.001

    def __init__(self, sentences: Sequence[Indices], lexicon: Lexicon, marks: Indices) -> None:
        """`marks` has, for each word, a number that its counterpart has too, or else -1."""
        self._stems, self._lexicon = np.concatenate(sentences), lexicon
        counts = [*map(len, sentences)]
        super().__init__(counts, _hashed(marks, counts))

    @classmethod
    def of_pair(
        cls, source: Sequence[Indices], target: Sequence[Indices], there: Lexicon, back: Lexicon
    ) -> tuple[Self, Self]:
        ours, theirs = np.concatenate(source), np.concatenate(target)
        likeliest = np.where(np.isin(ours, theirs), ours, there.translations[ours, 1])
        return (
            cls(source, there, np.where(np.isin(likeliest, theirs), likeliest, -1)),
            cls(target, back, np.where(np.isin(theirs, likeliest), theirs, -1)),
        )

    def affinity(self, ours: slice, other: Self, theirs: slice) -> NDArray[np.float32]:
        stems = self._stems[ours]
        is_translation = self._lexicon.translations[stems][:, :, None] == other._stems[theirs]
        return np.einsum("wt,wtv->wv", self._lexicon.weights[stems], is_translation) + self.chance


def _hashed(marks: Indices, counts: list[int]) -> NDArray[np.float32]:
    """A bag of marks for each sentence, in which rare ones count most."""
    _, kind, frequency = np.unique(marks, return_inverse=True, return_counts=True)
    weights = np.where(marks < 0, 0, frequency[kind] ** -0.5 * (-1) ** (marks // _DIMENSIONS % 2))
    vectors = np.zeros((len(counts), _DIMENSIONS), np.float32)
    np.add.at(vectors, (np.repeat(np.arange(len(counts)), counts), marks % _DIMENSIONS), weights)
    return vectors
