"""Putting back the emoji and similar symbols that a model has dropped.

Few vocabularies have them. They are not hidden behind tags, since a translation memory would then
no longer match the text.
"""

from bisect import bisect_left
from collections import Counter

import regex

from nmt.documents.scripts import word_starts

_PICTURE = r"[\p{Extended_Pictographic}\p{Regional_Indicator}♪♫✓✗★☆←→]"
# A run of pictures, with their skin tones, joiners and variation selectors.
_SYMBOLS = regex.compile(
    rf"(?:(?![©®™‼⁉ℹ]){_PICTURE}[\p{{Emoji_Modifier}}\u200d\ufe0f\U000e0020-\U000e007f]*+)++"
)


def with_symbols_of(source: str, translation: str) -> tuple[str, bool]:
    """The translation with the symbols that it lacks, and whether the place of any is a guess.

    A symbol at the start or the end of a line goes there. Any other goes as far through the
    translation as it is through the source.
    """
    if source.isascii():
        return translation, False
    present = Counter(translation)
    sources, lines = source.split("\n"), translation.split("\n")
    if len(sources) != len(lines):
        return _completed(source, translation, present)
    found = [_completed(*pair, present) for pair in zip(sources, lines, strict=True)]
    return "\n".join(line for line, _ in found), any(is_guess for _, is_guess in found)


def _completed(source: str, translation: str, present: Counter[str]) -> tuple[str, bool]:
    """`present` counts the translation's characters that no symbol has been matched with yet."""
    starts = [0, *word_starts(translation)]
    parts, position, end, is_guess = list[str](), 0, "", False
    for run in _SYMBOLS.finditer(source):
        if present[run[0][0]] > 0:
            present.subtract(run[0])
        elif run.start() == 0:
            parts.append(run[0] + " " * source.startswith(" ", run.end()))
        elif run.end() == len(source):
            end = " " * source.endswith(" ", 0, run.start()) + run[0]
        else:
            later = bisect_left(starts, run.start() / len(source) * len(translation))
            place = starts[min(later, len(starts) - 1)]
            parts += translation[position:place], run[0], " "
            position, is_guess = place, True
    return "".join([*parts, translation[position:], end]), is_guess
