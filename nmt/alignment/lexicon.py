"""Comparing words without an encoder: by spelling, and by a lexicon learnt from aligned sentences.

A word's stem is its first five letters without accents. That merges inflected forms, and makes many
names and cognates equal across languages.
"""

import unicodedata
from collections.abc import Sequence
from typing import Self

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from nmt.alignment.evidence import MAX_WORDS, DocumentWords
from nmt.alignment.lattice import Indices
from nmt.characters import UNSPACED

# In a script without spaces, each character counts as a word.
_UNSPACED = UNSPACED + r"\p{Tibetan}"
_WORD = regex.compile(rf"\d+|[{_UNSPACED}]|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+|[?!:;(%]", regex.V1)
_ACCENTS = regex.compile(r"[\u0300-\u036f]")
_STEM = 5
_TRANSLATIONS = 3  # the most that the lexicon keeps for a stem
_MIN_DICE = 0.1
_DIMENSIONS = 512


class Stems(dict[str, int]):
    """An id for each stem. Both languages share the ids, so equal stems get the same one."""

    def of(self, sentence: str) -> Indices:
        """The stem ids of a sentence's words. New stems are added."""
        decomposed = _ACCENTS.sub("", unicodedata.normalize("NFKD", sentence.casefold()))
        words = _WORD.findall(unicodedata.normalize("NFC", decomposed))[:MAX_WORDS] or [""]
        return np.array([self.setdefault(_stem(word), len(self)) for word in words])


def _stem(word: str) -> str:
    if word.isdecimal():
        return "".join(str(unicodedata.decimal(digit)) for digit in word)
    return word[:_STEM]


class Lexicon:
    """For each stem, its likely translations by co-occurrence, with a weight for each.

    `translations` and `weights` are [stems, 4]. Column 0 is the stem itself, with a weight of 1.
    """

    def __init__(self, stems: int, ours: Sequence[Indices], theirs: Sequence[Indices]) -> None:
        """`ours` and `theirs` have the stem ids of each link's two sides. They may be empty."""
        self.translations = np.repeat(np.arange(stems)[:, None], 1 + _TRANSLATIONS, 1)
        self.weights = np.zeros(self.translations.shape, np.float32)
        self.weights[:, 0] = 1
        if not ours:
            return
        left, right = _occurrences(ours, stems), _occurrences(theirs, stems)
        together = (left.T @ right).tocoo()
        # Dice's coefficient with one co-occurrence left out, so no link is evidence for itself.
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


class LexicalWords(DocumentWords):
    """A document's stems. Two have a high affinity if they are equal, or paired in the lexicon."""

    chance = 0.001

    def __init__(self, sentences: Sequence[Indices], lexicon: Lexicon, shared_ids: Indices) -> None:
        """`shared_ids` has an entry for each word, from which the sentence vectors are made.

        It is an id that the word shares with its likely translation in the other document, or -1.
        """
        self._stems, self._lexicon = np.concatenate(sentences), lexicon
        counts = [*map(len, sentences)]
        super().__init__(counts, _hashed_bags(shared_ids, counts))

    @classmethod
    def of_pair(
        cls,
        source: Sequence[Indices],
        target: Sequence[Indices],
        forward: Lexicon,
        backward: Lexicon,
    ) -> tuple[Self, Self]:
        """The words of a document and of its translation, given a lexicon for each direction."""
        ours, theirs = np.concatenate(source), np.concatenate(target)
        likeliest = np.where(np.isin(ours, theirs), ours, forward.translations[ours, 1])
        return (
            cls(source, forward, np.where(np.isin(likeliest, theirs), likeliest, -1)),
            cls(target, backward, np.where(np.isin(theirs, likeliest), theirs, -1)),
        )

    def affinity(self, ours: slice, other: Self, theirs: slice) -> NDArray[np.float32]:
        stems = self._stems[ours]
        is_translation = self._lexicon.translations[stems][:, :, None] == other._stems[theirs]
        return np.einsum("wt,wtv->wv", self._lexicon.weights[stems], is_translation) + self.chance


def _hashed_bags(shared_ids: Indices, counts: list[int]) -> NDArray[np.float32]:
    """Sentence vectors [sentences, D] by feature hashing of the ids. Rare ids weigh more."""
    _, kind, frequency = np.unique(shared_ids, return_inverse=True, return_counts=True)
    weights = np.where(
        shared_ids < 0, 0, frequency[kind] ** -0.5 * (-1) ** (shared_ids // _DIMENSIONS % 2)
    )
    vectors = np.zeros((len(counts), _DIMENSIONS), np.float32)
    np.add.at(
        vectors, (np.repeat(np.arange(len(counts)), counts), shared_ids % _DIMENSIONS), weights
    )
    return vectors
