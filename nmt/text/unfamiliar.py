"""Hiding characters from a model whose training text had few or none of them.

A single emoji or soft hyphen can make a small model write nonsense for a whole sentence. So at
translation time, emoji and unknown signs become inline codes, invisible characters are dropped, and
typographic punctuation is simplified. Training text is left as it is.
"""

import re
from collections.abc import Callable

from nmt.text.spacing import NO_BREAK

# Emoji and other pictures. They are never translated, so they are codes even if a model has them.
_PICTURES = "←→⌚⌛⏩-⏺\u2600-\u27bf⭐⭕\U0001f000-\U0001faff"
_JOINERS = "\u200d\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f"
_AS_EMOJI = r"[^\sA-Za-z](?=[\ufe0f\u20e3])"  # a digit or a sign that is shown as a picture
# Currency, mathematical and technical signs. They are codes only if the vocabulary lacks them,
# because a model may rightly translate `€` as `Euro`.
_SIGNS = "¢£¤¥§©®°±¶×÷†‡•‰‼⁉℃℉№℠™ℹ" + "".join(
    map(chr, (*range(0x20A0, 0x20C1), *range(0x2190, 0x2600), *range(0x27C0, 0x2C00)))
)
_LITERAL_AMPERSAND = "&&"  # in a label of Qt or Windows, where one alone marks the accelerator
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\u2066\u2067\u2068\u2069\ufeff"
_SIMPLER = {
    **dict.fromkeys("‘’‚", "'"),
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("\u2010\u2011–—\u2212", "-"),
    "…": "...",
}
# French has no-break spaces beside these marks as a rule, so its models expect them there.
_OPTIONAL_NO_BREAK = re.compile(rf"(?<!«)[{NO_BREAK}](?![!?:;»%])")
_GAP = re.compile(rf"(\b\w++|[^\w\s])([ {NO_BREAK}])(?=(\w+|\S))")


class UnfamiliarCharacters:
    """Handles the characters that one model has not learnt.

    `knows` tells whether the model's vocabulary has a character.
    """

    def __init__(self, knows: Callable[[str], bool]) -> None:
        unknown = "".join(sign for sign in _SIGNS if not knows(sign))
        sign = f"(?:[{_PICTURES}{unknown}]|{_AS_EMOJI})"
        self.patterns = (f"{sign}(?:{sign}|[{_JOINERS}])*", _LITERAL_AMPERSAND)
        """Regular expressions for what is masked as an inline code, besides `tokenization.protect`:
        emoji, signs that the vocabulary lacks, and `&&`."""
        self._invisible = dict.fromkeys(ord(c) for c in _INVISIBLE if not knows(c))
        self._simpler = {ord(mark): plain for mark, plain in _SIMPLER.items() if not knows(mark)}

    def without_invisible(self, text: str) -> str:
        """Remove the invisible characters that the vocabulary lacks, such as soft hyphens."""
        return text if text.isascii() else text.translate(self._invisible)

    def simplified(self, text: str) -> str:
        """Replace typographic punctuation that the model lacks, and most no-break spaces.

        No-break spaces are replaced even if the vocabulary has them, since in a joint vocabulary
        they may have come from the target side alone.
        """
        if text.isascii():
            return text
        return _OPTIONAL_NO_BREAK.sub(" ", text).translate(self._simpler)


def with_no_break_spaces_of(source: str, translation: str) -> str:
    """Restore the source's no-break spaces where the translation has the same two neighbours."""
    if not any(space in source for space in NO_BREAK):
        return translation
    spaces = {(left, right): gap for left, gap, right in _GAP.findall(source) if gap != " "}
    return _GAP.sub(lambda gap: gap[1] + (spaces.get((gap[1], gap[3])) or gap[2]), translation)
