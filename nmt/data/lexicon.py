"""Finding word translations in training pairs, to use as simulated glossary terms.

The real glossary is known only at translation time. So training takes its terms from the pairs
themselves, as Bergmanis and Pinnis (2021) do.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
import regex
from scipy import sparse

from nmt.text.glossary import Term

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
# The minimum Dice coefficient of a word and its translation, and the maximum number of translations
# kept for a word.
_MIN_DICE, _TRANSLATIONS = 0.15, 5
_MIN_LETTERS = 3
# A word is not used as a term if it is in more than this share of the sentences, and in over 500.
_FUNCTION_WORDS = 0.05
_MAX_WORDS = 60
_SWAPPED, _UNINFLECTED = 0.4, 0.5


class Lexicon:
    """Links source and target words by their Dice coefficient, a measure of co-occurrence."""

    def __init__(self, pairs: Sequence[tuple[str, str]]) -> None:
        sources, source_words = _occurrences([source.lower() for source, _ in pairs])
        targets, self._words = _occurrences([target for _, target in pairs])
        self._known = set(self._words)
        both = (sources.T @ targets).tocsr()
        source_counts, target_counts = sources.sum(0), targets.sum(0)
        most = max(_FUNCTION_WORDS * len(pairs), 500)
        self._dice: dict[str, dict[str, float]] = {}
        for row, word in enumerate(source_words):
            if len(word) >= _MIN_LETTERS and source_counts[row] <= most:
                span = slice(*both.indptr[row : row + 2])
                columns = both.indices[span]
                dice = 2 * both.data[span] / (source_counts[row] + target_counts[columns])
                best = (i for i in np.argsort(-dice, kind="stable")[:_TRANSLATIONS])
                self._dice[word] = {self._words[columns[i]]: dice[i] for i in best}

    def with_terms(self, source: str, target: str, rng: Random) -> tuple[list[Term], str]:
        """Choose up to two terms in the source. Return them, and the possibly altered target.

        A model would learn to ignore a term whose translation it can guess. So some translations
        are replaced by a random word, both in the term and in the target. Some also lose their
        ending in the term alone, so that the model learns to inflect them.
        """
        links = self._links(source, target)
        chosen = rng.sample(links, min(len(links), rng.choice((1, 1, 2))))
        terms = []
        for (start, end), (first, last) in sorted(chosen, key=lambda link: link[1], reverse=True):
            word = target[first:last]
            if rng.random() < _SWAPPED:
                word = self._another(word, rng)
                target = target[:first] + word + target[last:]
            if rng.random() < _UNINFLECTED:
                stems = (word[:-n] for n in (2, 1) if len(word) - n > _MIN_LETTERS)
                word = next((stem for stem in stems if stem in self._known), word)
            terms.append(Term(start, end, (word,)))
        return sorted(terms, key=lambda term: term.start), target

    def _another(self, word: str, rng: Random) -> str:
        """A random word that is capitalised if `word` is, so that a German noun stays a noun."""
        drawn = rng.choices(self._words, k=8)
        return next((other for other in drawn if other[0].isupper() == word[0].isupper()), word)

    def _links(self, source: str, target: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
        """The (source, target) spans that translate each other.

        Adjacent source words that link to the same target word, such as a compound, form one span.
        """
        theirs = [*_WORD.finditer(target)][:_MAX_WORDS]
        scored = [
            (
                dice - 0.1 * abs(ours.start() / len(source) - other.start() / len(target)),
                ours,
                other,
            )
            for ours in [*_WORD.finditer(source)][:_MAX_WORDS]
            if (known := self._dice.get(ours[0].lower()))
            for other in theirs
            if (dice := known.get(other[0], 0.0)) >= _MIN_DICE and len(other[0]) >= _MIN_LETTERS
        ]
        links: dict[tuple[int, int], tuple[int, int]] = {}
        linked = set[int]()
        for _, ours, other in sorted(scored, key=lambda link: -link[0]):
            start, end = links.get(other.span(), ours.span())
            is_near = ours.start() in (start, end + 1) or ours.end() + 1 == start
            if is_near and ours.start() not in linked:
                links[other.span()] = min(start, ours.start()), max(end, ours.end())
                linked.add(ours.start())
        return [(ours, theirs) for theirs, ours in links.items()]


def _occurrences(lines: Sequence[str]) -> tuple[sparse.csr_array, list[str]]:
    """A 0/1 matrix [lines, words] of which line has which word, and the list of the words."""
    numbers: dict[str, int] = {}
    rows = [
        sorted({numbers.setdefault(w, len(numbers)) for w in _WORD.findall(line)[:_MAX_WORDS]})
        for line in lines
    ]
    columns, starts = [n for row in rows for n in row], np.cumsum([0, *map(len, rows)])
    ones = np.ones(len(columns), np.int32)
    return sparse.csr_array((ones, columns, starts), (len(lines), len(numbers))), list(numbers)
