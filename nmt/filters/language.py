"""Language identification by CLD2, which is fast and reports when it is unsure."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial

from nmt.filters.base import Check, Filter, Sample, Sides
from nmt.filters.words import ordinary_words
from nmt.languages import base_language

# CLD2 confuses the languages of each group, so any of them passes for the others.
_ALIKE = (
    *("bs hr sr", "da nn no", "id ms", "cs sk", "es gl pt", "en sco", "bh hi mr ne sa"),
    *("nr ss xh zu", "nso st tn", "rn rw", "af nl", "bg mk", "crs ht mfe", "ja zh", "bo dz"),
)
_LEAST_BYTES = 24  # CLD2 errs on shorter lines: it takes "Tom hat verloren." for Dutch
_LEAST_OWN_BYTES = 36  # it takes "Configure virtual hosts" for another language too
_LEAST_PROSE = 8  # words in lower case that no name or label has
_CODES = {"fil": "tl", "he": "iw", "jv": "jw", "yue": "zh"}
_COMMON = 0.02  # of the sample's lines, which chance does not put in one other language
_LEAST_LINES = 50  # identified in the sample, before a whole side is taken for another language


class Language(Filter):
    """CLD2 is sure that a side is in another language. Names, identifiers and borrowed terms only
    look foreign, so a short side must have 36 bytes of foreign words that the other side lacks,
    unless both sides are foreign, or the corpus has much text in that language."""

    def check_for(self, sample: Sample) -> Check:
        sides = range(len(sample.languages))
        return partial(_is_foreign, [_identifier_for(sample, side) for side in sides])


def _is_foreign(identifiers: Sequence["Identifier | None"], sides: Sides) -> bool:
    found = [i and i.other_language(t) for i, t in zip(identifiers, sides.plain, strict=True)]
    if len(found) > 1 and all(found) and found[0] != found[1]:  # as when they are swapped
        return True
    return any(
        language in identifier.intruders or _has_foreign_words(identifier, sides, side)
        for side, (identifier, language) in enumerate(zip(identifiers, found, strict=True))
        if identifier and language
    )


def _has_foreign_words(identifier: "Identifier", sides: Sides, side: int) -> bool:
    words = ordinary_words(sides.plain[side])
    if sum(map(str.islower, words)) >= _LEAST_PROSE:
        return bool(identifier.other_language(" ".join(words)))
    others = (text for n, text in enumerate(sides.plain) if n != side)
    shared = {word.casefold() for text in others for word in ordinary_words(text)}
    own = " ".join(word for word in words if word.casefold() not in shared)
    is_long = len(own.encode()) >= _LEAST_OWN_BYTES
    return is_long and bool(identifier.other_language(own))


def _identifier_for(sample: Sample, side: int) -> "Identifier | None":
    """None if CLD2 does not know the side's language, or rejects nearly all of its sample."""
    language = sample.languages[side]
    identifier = Identifier(language)
    if not identifier.knows_language:
        sample.notes.append(f"The language filter does not know {language!r}.")
        return None
    found = Counter(identifier.other_language(row[side]) for row in sample.rows)
    del found[None]
    if found.total() >= _LEAST_LINES and found[""] < found.total() / 10:
        sample.warnings.append(
            f"WARNING: the text given as {language} seems to be {found.most_common(1)[0][0]}, "
            "nearly all of it. Are source and target swapped? If not, it may be a language "
            "that the identifier confuses, so this side is not filtered by language."
        )
        return None
    often = _COMMON * max(len(sample.rows), 500)
    identifier.intruders = {other for other, lines in found.items() if other and lines >= often}
    return identifier


@cache
def _known() -> set[str]:
    import pycld2

    return {code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}


class Identifier:
    def __init__(self, language: str) -> None:
        base = base_language(language)
        self._code = _CODES.get(base, base)
        self.knows_language = self._code in _known()
        groups = [group.split() for group in _ALIKE if self._code in group.split()]
        self._accepted = {self._code}.union(*groups)
        self.intruders: set[str] = set()  # the other languages that a corpus has much text in

    def other_language(self, line: str) -> str | None:
        """The line's language if it is surely another, "" if it is this one, None if unsure."""
        import pycld2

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
