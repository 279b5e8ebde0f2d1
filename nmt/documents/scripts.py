"""Properties of writing systems: text direction, spaces between words, and sentence endings."""

import regex

from nmt.characters import UNSPACED
from nmt.languages import language_of

_RIGHT_TO_LEFT = ("Arab", "Hebr", "Thaa", "Nkoo", "Syrc", "Adlm", "Rohg")
_UNSPACED = rf"[{UNSPACED}。、，！？；：」』）ー]"
_WORD_START = regex.compile(
    rf"(?<=[ \t\n])(?=[^\s!?:;»])|(?<={_UNSPACED})(?<![เแโใไ])(?=[^\s\p{{M}}\p{{Lm}}\p{{P}}])"
)
_TOUCHING = regex.compile(f"{_UNSPACED}{{2}}")
_ENDS_SENTENCE = regex.compile(r"(?r)\p{Sentence_Terminal}[\p{Pe}\p{Pf}\p{Pi}\"']*\s*\Z")


def ends_sentence(text: str) -> bool:
    """Whether the text ends with sentence-final punctuation.

    An ellipsis does not count, since subtitles use it for a sentence that continues.
    """
    return bool(_ENDS_SENTENCE.match(text)) and not text.rstrip().endswith("...")


def is_right_to_left(language: str) -> bool:
    found = language_of(language)
    return bool(found and found.maximize().script in _RIGHT_TO_LEFT)


def space_between(left: str, right: str) -> str:
    """What replaces a line break between two texts: a space, or nothing in an unspaced script."""
    return "" if _TOUCHING.match(left[-1:] + right[:1]) else " "


def word_starts(text: str) -> list[int]:
    """The offsets in a text at which it may be wrapped onto a new line."""
    return [found.start() for found in _WORD_START.finditer(text)]
