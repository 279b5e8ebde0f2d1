"""Detecting degenerate output, in which a model writes the same thing again and again."""

import re

_THRICE = re.compile(r"(\S.{1,40}?) ?\1 ?\1")
_PHRASE_TWICE = re.compile(r"(?<!\S)((?:\S+ ){2,11}\S+?)[,.]? \1(?!\w)")
_MAX_CHARACTERS = 2000


def loops(line: str) -> bool:
    """Whether a short string that contains a letter comes three times in a row."""
    return _has_letters(_THRICE, line)


def repeats(line: str) -> bool:
    """Whether the line loops, or has a phrase of three or more words twice in a row."""
    return loops(line) or _has_letters(_PHRASE_TWICE, line)


def _has_letters(pattern: re.Pattern[str], line: str) -> bool:
    """Whether `pattern` finds a repeated string that has a letter. `000` and `...` are normal."""
    stretches = (found[1] for found in pattern.finditer(line[:_MAX_CHARACTERS]))
    return any(any(map(str.isalpha, stretch)) for stretch in stretches)
