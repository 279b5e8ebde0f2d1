"""A glossary: finding its terms in a source, and checking that a translation uses them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

from nmt.characters import UNSPACED
from nmt.languages import base_language
from nmt.text.casing import folded

TOKEN = regex.compile(rf"[[\w]--[{UNSPACED}]]+|[^\s\p{{Pd}}]", regex.VERSION1)
"""A word, a punctuation mark, or a character of a script without spaces. Hyphens are skipped."""
TRADEMARK_SIGNS = frozenset("™®℠")
"""Terms match with or without these signs."""
_SIGNS_AS_SPACES = dict.fromkeys(map(ord, TRADEMARK_SIGNS), " ")
_ENGLISH_ENDINGS = (
    *(("s", ""), ("es", ""), ("ies", "y")),
    *(("ed", ""), ("ed", "e"), ("ied", "y"), ("ing", ""), ("ing", "e")),
)
_DOUBLED = regex.compile(r"(\w+[aeiou]([bgmnprt]))\2(?:ed|ing)")  # as in `logged` and `stopping`
_NO_PLURALS = {"news", "means", "goods"}
# The fewest letters that must remain when an English ending is removed. In other languages, any
# last one or two letters count as an ending, so one more must remain: `porte` is not `port`.
_MIN_STEM = 4
# Acronyms that spell a common English word. They match in capitals only.
_ACRONYMS = {"AM", "AND", "AS", "AT", "CAN", "IF", "IN", "IS", "IT", "NOT", "OR", "SO", "US", "WHO"}


@dataclass(frozen=True)
class Term:
    """One occurrence of a glossary term in a source. `start` and `end` are character offsets."""

    start: int
    end: int
    translations: tuple[str, ...]
    """The allowed translations. The first is the preferred one, which the model is given."""

    def is_used_in(self, translation: str) -> bool:
        """Whether the translation has the term: in any case, inflected, or in a compound."""
        text = " ".join(_words(translation))
        return any(regex.search(_inflected(wanted), text) for wanted in self.translations)


class Glossary:
    """Finds the terms of a glossary in source sentences."""

    def __init__(self, entries: Iterable[tuple[str, str]], language: str) -> None:
        """`entries` are pairs of a term in `language` and one of its translations."""
        self._is_english = base_language(language) == "en"
        self._entries: dict[tuple[str, ...], dict[str, None]] = {}
        for term, translation in entries:
            is_acronym = self._is_english and term.strip() in _ACRONYMS
            key = (term.strip(),) if is_acronym else tuple(_words(term))
            if key and translation.strip():
                self._entries.setdefault(key, {})[translation.strip()] = None
        self._prefixes = {key[:n] for key in self._entries for n in range(1, len(key) + 1)}

    def __len__(self) -> int:
        return len(self._entries)

    def terms_in(self, source: str) -> list[Term]:
        """The terms in the source, in order. They match in any case and with a regular ending.

        Where terms overlap, the longest wins.
        """
        tokens = list(TOKEN.finditer(source.translate(_SIGNS_AS_SPACES)))
        forms = [[*dict.fromkeys(self._base_forms(token[0]))] for token in tokens]
        found = []
        for first in range(len(tokens)):
            keys: list[tuple[str, ...]] = [()]
            for last in range(first, len(tokens)):
                longer = ((*key, form) for key in keys for form in forms[last])
                if not (keys := [key for key in longer if key in self._prefixes]):
                    break
                if source.startswith(("#", "++"), tokens[last].end()):  # `C` must not match `C#`
                    continue
                if key := next((key for key in keys if key in self._entries), None):
                    found.append(
                        Term(tokens[first].start(), tokens[last].end(), (*self._entries[key],))
                    )
        terms, taken = [], set[int]()
        for term in sorted(found, key=lambda term: term.start - term.end):
            if taken.isdisjoint(places := range(term.start, term.end)):
                terms.append(term)
                taken.update(places)
        return sorted(terms, key=lambda term: term.start)

    def _base_forms(self, written: str) -> Iterator[str]:
        """The forms to look a word up under: as it is, and without each regular ending."""
        if written in _ACRONYMS:
            yield written
        yield (word := _folded(written))
        if not self._is_english:
            yield from (word[:-n] for n in (1, 2) if len(word) - n > _MIN_STEM)
            return
        if doubled := _DOUBLED.fullmatch(word):
            yield doubled[1]
        for ending, replacement in () if word in _NO_PLURALS else _ENGLISH_ENDINGS:
            base = word.removesuffix(ending) + replacement
            is_plural = ending != "es" or base.endswith(("s", "x", "z", "ch", "sh", "o"))
            if word.endswith(ending) and is_plural and len(base) >= _MIN_STEM - (ending[-1] == "s"):
                yield base


def _folded(text: str) -> str:
    """The text case-folded, with a plain apostrophe for a typographic one."""
    return folded(text).replace("’", "'")


def _words(text: str) -> list[str]:
    return TOKEN.findall(_folded(text.translate(_SIGNS_AS_SPACES)))


def _inflected(term: str) -> str:
    """A regular expression that matches the term with other endings on its words.

    A short term must start or end a word, or it would match inside unrelated ones.
    """
    words = _words(term)
    stems = [word[: max(_MIN_STEM + 1, len(word) - 2)] for word in words]
    pattern = r"\w{0,4} ?".join(map(regex.escape, stems))
    return rf"\b{pattern}|{pattern}\b" if len(term) <= _MIN_STEM and term.isalpha() else pattern
