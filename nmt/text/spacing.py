"""Normalising white space. No-break spaces count as text, since French punctuation needs them."""

import re

NO_BREAK = "\u00a0\u202f"
_WORD = re.compile(rf"[\S{NO_BREAK}]+")


def words_in(line: str) -> list[str]:
    """Like `str.split`, but a no-break space does not end a word."""
    return _WORD.findall(line) if "\u00a0" in line or "\u202f" in line else line.split()


def single_spaced(line: str) -> str:
    """The line with one space for each run of breaking white space, and none at its ends."""
    return " ".join(words_in(line))


def spaced_like(line: str, text: str) -> str:
    """`text`, with the leading and trailing spaces of `line` around it."""
    words = line.strip(f" {NO_BREAK}")
    before, _, after = line.partition(words) if words and text else ("", "", "")
    return before + text + after
