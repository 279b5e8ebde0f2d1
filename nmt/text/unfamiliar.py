"""Characters that derail a model, since its training text had few or none of them.

A single emoji or soft hyphen can make a small model write nonsense for a whole sentence. So at
translation time, signs become inline codes, invisible characters are dropped, and typographic
punctuation is simplified. Training text is left as it is.
"""

import re
from collections.abc import Callable

from nmt.text.spacing import NO_BREAK

# No language changes these, so they are codes even for a model that has them in its vocabulary.
_PICTURES = "←→⌚⌛⏩-⏺\u2600-\u27bf⭐⭕\U0001f000-\U0001faff"
_JOINERS = "\u200d\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f"
_AS_EMOJI = r"[^\sA-Za-z](?=[\ufe0f\u20e3])"  # a digit or a sign that is shown as a picture
# Currencies, and mathematical and technical signs. A model that has them may write `€` as `Euro`.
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


class Unfamiliar:
    """The treatment of such characters for one model. `knows` is true of its vocabulary's."""

    def __init__(self, knows: Callable[[str], bool]) -> None:
        unknown = "".join(sign for sign in _SIGNS if not knows(sign))
        sign = f"(?:[{_PICTURES}{unknown}]|{_AS_EMOJI})"
        self.patterns = (f"{sign}(?:{sign}|[{_JOINERS}])*", _LITERAL_AMPERSAND)
        """The patterns of further inline codes, as `tokenization.protect` has them."""
        self._invisible = dict.fromkeys(ord(c) for c in _INVISIBLE if not knows(c))
        self._simpler = {ord(mark): plain for mark, plain in _SIMPLER.items() if not knows(mark)}

    def without_invisible(self, text: str) -> str:
        return text if text.isascii() else text.translate(self._invisible)

    def simplified(self, text: str) -> str:
        """The text with plain spaces for no-break ones, and with punctuation that the model has.

        A vocabulary that both languages share may have a no-break space that no source ever had.
        """
        if text.isascii():
            return text
        return _OPTIONAL_NO_BREAK.sub(" ", text).translate(self._simpler)


def with_no_break_spaces_of(source: str, translation: str) -> str:
    """The translation with the source's no-break spaces, where it has the same two neighbours."""
    if not any(space in source for space in NO_BREAK):
        return translation
    spaces = {(left, right): gap for left, gap, right in _GAP.findall(source) if gap != " "}
    return _GAP.sub(lambda gap: gap[1] + spaces.get((gap[1], gap[3]), gap[2]), translation)
