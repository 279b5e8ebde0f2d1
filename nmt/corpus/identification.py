"""Telling a sentence's language, by CLD2. It is fast, and says so when it is unsure."""

from functools import cache

import pycld2

from nmt.languages import base_language

# It takes these for each other, so any of a group passes for the others.
_ALIKE = (
    *("bs hr sr", "da nn no", "id ms", "cs sk", "es gl pt", "en sco", "bh hi mr ne sa"),
    *("nr ss xh zu", "nso st tn", "rn rw", "af nl", "bg mk", "crs ht mfe", "ja zh", "bo dz"),
)
_LEAST_BYTES = 24  # below it, "Tom hat verloren." is surely Dutch
_CODES = {"fil": "tl", "he": "iw", "jv": "jw", "yue": "zh"}


@cache
def _known() -> set[str]:
    return {code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}


class Identifier:
    def __init__(self, language: str) -> None:
        base = base_language(language)
        self._code = _CODES.get(base, base)
        self.knows_language = self._code in _known()
        groups = [group.split() for group in _ALIKE if self._code in group.split()]
        self._accepted = {self._code}.union(*groups)

    def other_language(self, line: str) -> str | None:
        """The language that `line` is in if that is surely another; empty if it is surely this."""
        if len(line.encode()) < _LEAST_BYTES:
            return None
        try:
            reliable, _, guesses = pycld2.detect(line, isPlainText=True, hintLanguage=self._code)
        except (pycld2.error, ValueError):  # control characters
            return None
        codes = [code.partition("-")[0] for _, code, _, _ in guesses]
        if not self._accepted.isdisjoint(codes):
            return ""
        return codes[0] if reliable and codes[0] != "un" else None
