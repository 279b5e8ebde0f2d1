"""Language identification by CLD2, which is fast and reports when it is unsure."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial

from nmt.filters.base import Check, Filter, Sample, Sides
from nmt.filters.words import ordinary_words
from nmt.languages import base_language

# CLD2 confuses the languages within each group, so any of them is accepted for the others.
_CONFUSED = (
    *("bs hr sr", "da nn no", "id ms", "cs sk", "es gl pt", "en sco", "bh hi mr ne sa"),
    *("nr ss xh zu", "nso st tn", "rn rw", "af nl", "bg mk", "crs ht mfe", "ja zh", "bo dz"),
)
_MIN_BYTES = 24  # CLD2 is unreliable on shorter lines: it labels "Tom hat verloren." as Dutch
# Least length of the foreign words that a short side must have to be dropped, not counting words
# that the other side has too. CLD2 mislabels terms such as "Configure virtual hosts".
_MIN_UNSHARED_BYTES = 36
_MIN_PROSE_WORDS = 8  # a line with this many lower-case words is prose, not a name or a label
_CLD2_CODES = {"fil": "tl", "he": "iw", "jv": "jw", "yue": "zh"}
# If another language is detected in at least this share of the sample, the corpus really contains
# it, and its detections are trusted even on short lines.
_FREQUENT_SHARE = 0.02
# Identified lines needed to conclude that a whole side is in another language.
_MIN_IDENTIFIED_LINES = 50


class Language(Filter):
    """The language identifier CLD2 reliably detects another language on one side. Names,
    identifiers and loanwords can look foreign, so a side with fewer than 8 lower-case words is
    dropped only if it has at least 36 bytes of foreign words that are not on the other side. That
    minimum does not apply if the sides are in two different wrong languages, or if the detected
    language is frequent in the corpus."""

    def check_for(self, sample: Sample) -> Check:
        sides = range(len(sample.languages))
        return partial(_is_foreign, [_identifier_for(sample, side) for side in sides])


def _is_foreign(identifiers: Sequence["Identifier | None"], sides: Sides) -> bool:
    found = [i and i.other_language(t) for i, t in zip(identifiers, sides.plain, strict=True)]
    if len(found) > 1 and all(found) and found[0] != found[1]:  # as when they are swapped
        return True
    return any(
        language in identifier.frequent_others or _has_foreign_words(identifier, sides, side)
        for side, (identifier, language) in enumerate(zip(identifiers, found, strict=True))
        if identifier and language
    )


def _has_foreign_words(identifier: "Identifier", sides: Sides, side: int) -> bool:
    words = ordinary_words(sides.plain[side])
    if sum(map(str.islower, words)) >= _MIN_PROSE_WORDS:
        return bool(identifier.other_language(" ".join(words)))
    others = (text for n, text in enumerate(sides.plain) if n != side)
    shared = {word.casefold() for text in others for word in ordinary_words(text)}
    own = " ".join(word for word in words if word.casefold() not in shared)
    is_long = len(own.encode()) >= _MIN_UNSHARED_BYTES
    return is_long and bool(identifier.other_language(own))


def _identifier_for(sample: Sample, side: int) -> "Identifier | None":
    """Return the language identifier for one side, calibrated on the sample.

    Return None if CLD2 does not support the language, or rejects nearly all of the sample.
    """
    language = sample.languages[side]
    identifier = Identifier(language)
    if not identifier.knows_language:
        sample.notes.append(
            f"The language filter does not support {language!r}, so that side is not checked."
        )
        return None
    found = Counter(identifier.other_language(row[side]) for row in sample.rows)
    del found[None]
    if found.total() >= _MIN_IDENTIFIED_LINES and found[""] < found.total() / 10:
        sample.warnings.append(
            f"WARNING: the text given as {language} seems to be {found.most_common(1)[0][0]} in "
            "nearly all lines. Check whether source and target are swapped. The language filter "
            "is disabled for this side, in case the identifier confuses the two languages."
        )
        return None
    often = _FREQUENT_SHARE * max(len(sample.rows), 500)
    identifier.frequent_others = {
        other for other, lines in found.items() if other and lines >= often
    }
    return identifier


@cache
def _known() -> set[str]:
    import pycld2

    return {code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}


class Identifier:
    """Tests with CLD2 whether lines are in one expected language."""

    def __init__(self, language: str) -> None:
        base = base_language(language)
        self._code = _CLD2_CODES.get(base, base)
        self.knows_language = self._code in _known()
        groups = [group.split() for group in _CONFUSED if self._code in group.split()]
        self._accepted = {self._code}.union(*groups)
        self.frequent_others: set[str] = set()  # other languages that are frequent in the corpus

    def other_language(self, line: str) -> str | None:
        """Return the code of another language that is reliably detected in the line.

        Return "" if the line is in the expected language, and None if CLD2 is unsure.
        """
        import pycld2

        if len(line.encode()) < _MIN_BYTES:
            return None
        try:
            reliable, _, guesses = pycld2.detect(line, isPlainText=True, hintLanguage=self._code)
        except (pycld2.error, ValueError):  # control characters
            return None
        codes = [code.partition("-")[0] for _, code, _, _ in guesses]
        if not self._accepted.isdisjoint(codes):
            return ""
        return codes[0] if reliable and codes[0] != "un" else None
