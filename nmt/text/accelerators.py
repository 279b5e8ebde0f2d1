"""Keyboard accelerators, as in `&File` and `_Open`.

The mark (`&` or `_`) would split a word into subwords that a model has never seen. So the mark is
removed before translation, and inserted before a letter of the translation afterwards.
"""

import re
import unicodedata
from dataclasses import dataclass

_MAX_WORDS = 12  # a longer text is not a menu or button label
_BRACKETED = re.compile(r" ?\(([&_])([A-Za-z\d])\)")  # the convention of Chinese and Japanese
_MARKED = re.compile(r"(?<![^\W_])(?<![&_])([^\W_]*+)([&_])([^\W_]++)(?![&_])")
_FIRST_UNTYPABLE = "\u0900"  # from Devanagari on, scripts may have no key for each letter


@dataclass(frozen=True)
class Accelerator:
    """An accelerator that was removed from a source."""

    mark: str
    key: str
    word: str
    """The word that had the mark. Empty for the bracketed form, `(&F)`."""

    def put_into(self, text: str) -> str:
        """Insert the mark into a translation, unless the translation already has an accelerator.

        The mark goes before the same key if possible, or else before the first letter of a word.
        Text in a script such as Chinese gets the key in brackets at its end, as in `(&F)`.
        """
        if without_accelerator(text)[1]:
            return text
        key, word = re.escape(self.key), re.escape(self.word)
        offset = self.word.find(self.key)
        # Candidate positions, best first. Not all are valid: inside a word, `_` counts as an
        # accelerator only if the word is capitalised.
        places = [
            *(found.start() + offset for found in re.finditer(rf"\b{word}\b", text) if self.word),
            *(found.start() for found in re.finditer(rf"\b{key}", text, re.IGNORECASE)),
            *(found.start() for found in re.finditer(key, text, re.IGNORECASE)),
            *(found.start() for found in re.finditer(r"\b[A-Za-z]", text)),
            *(found.start() for found in re.finditer(r"\b[^\W\d_]", text)),
        ]
        if not any(c.isalpha() and c >= _FIRST_UNTYPABLE and c.lower() == c.upper() for c in text):
            for place in places[:50]:
                marked = text[:place] + self.mark + text[place:]
                if without_accelerator(marked)[1] and not unicodedata.combining(text[place]):
                    return marked
        end = len(text.rstrip(".:…：？?! "))
        return f"{text[:end]}({self.mark}{self.key.upper()}){text[end:]}"


def without_accelerator(text: str) -> tuple[str, Accelerator | None]:
    """Return the text without its accelerator mark, and the accelerator or None.

    Mask inline codes before calling this, or the `&` of `&amp;` is taken for an accelerator.
    """
    if ("&" not in text and "_" not in text) or text.count(" ") >= _MAX_WORDS:
        return text, None
    if found := _BRACKETED.search(text):
        return text[: found.start()] + text[found.end() :], Accelerator(found[1], found[2], "")
    marked = [found for found in _MARKED.finditer(text) if _is_accelerator(*found.groups())]
    if len(marked) != 1:
        return text, None
    before, mark, after = marked[0].groups()
    start, end = marked[0].span(2)
    return text[:start] + text[end:], Accelerator(mark, after[0], before + after)


def _is_accelerator(before: str, mark: str, after: str) -> bool:
    """Whether the mark between `before` and `after` is an accelerator.

    The marks in `AT&T`, `R&D`, `Tom&Jerry`, `mount_point`, `x86_64` and `Max_Size` are not.
    """
    if not before:
        return True
    if mark == "&":
        is_initials = before.isupper() and len(before) < 3 and (len(after) == 1 or after.isupper())
        return not (is_initials or (before[-1].islower() and after[0].isupper()))
    return before.istitle() and before.isalpha() and after.islower() and after.isalpha()
