"""Checking that a translation has the numbers of its source, and repairing it if not.

Numbers are compared by value, so their notation and their script of digits may differ.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

WITH_DIGITS = r"(?a:(?<!\w)[^\W\d]*\d(?:\w|[-.,:]+(?=[^\W\d]{0,8}\d))*)"
"""A pattern for a number, or a name with digits: `1,234.5`, `IPv6`, `8859-15`, `fe80::5054`."""

_DIGIT = re.compile(r"\d")
_RUN = r"\d+(?:[.,:\u066b\u066c]\d+|['’]\d{3}(?!\d))*"
_NUMBER = re.compile(_RUN)
_SPACED_NUMBER = re.compile(rf"\d{{1,3}}(?:\s\d{{3}})+(?!\d)(?:[.,]\d+)?|{_RUN}")
# Groups of three, or India's groups of two, and then perhaps a fraction after another separator.
_GROUPED = re.compile(r"([1-9]\d{0,2}([^\d:\u066b])(?:\d{2,3}\2)*\d{3})(?:(?!\2)\D(\d+))?")
_DATE_OR_LIST = re.compile(r"\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d?\.\d\d?|\d+(?:,\d+){2,}")
_CLOCK = re.compile(r"(?<![\d.,:])(\d\d?)(?::(\d\d)(?![\d:])|(?:\.(\d\d))?(?= ?[apAP]\.?[mM]\b))")
_PM = re.compile(r"[\d:.]+ ?[pP]\.?[mM]\b")
# Chinese, Japanese and Korean count in units of 10,000, so "3 million" is "300万".
_MYRIADS = re.compile(r"\d ?[万萬亿億兆千만억조천]")
_AFTER_LETTER = re.compile("(?<=[A-Za-z])")
_NEGATIVE = re.compile(r"(?:^|(?<=[\s(\[=:]))(?<!\d\s)[-\u2212]\d")  # `3 -5` is a range
# Arabic and Hebrew may have the sign after the digits.
_MINUS = re.compile(r"[-\u2212–]\s?\d|\d[-\u2212]")
_OFTEN_SPELT = {str(n) for n in range(13)}  # often written as words, or as the names of months
_MAX_PAIRED = 20  # with more missing numbers than this, the quadratic-time pairing is skipped
_LEADING_POINT = re.compile(r"(?<![^\s(])\.\d+")  # as in `.5 mm`
# Words that multiply the number before them. "Billion" is 10^9 or 10^12, depending on the language.
_SCALE_WORDS = {
    re.compile(rf"\s?(?i:{words})"): factors
    for words, factors in {
        r"mil\smil[lh]|mil+[ij]ard|mrd\b|bn\b|млрд|миллиард": (10**9,),
        r"bil+[ijhó]": (10**9, 10**12),
        r"mil+(?:io|jo|ón|on|h[ãõ])|mio\b|(?-i:M)\b|млн|миллион": (10**6,),
        r"thousand|tausend|mil(?:le|a)?\b|k\b|тыс": (10**3,),
    }.items()
}


class Number(NamedTuple):
    """A number in a text. `start` and `end` are character offsets."""

    start: int
    end: int
    value: str
    """The number in ASCII digits, with a point before any fraction and no thousands separator."""
    needs_digits: bool = False
    """Whether the other side must have this number in digits too, and not as a word. True if it is
    part of a name such as `IPv6`, or if it is an extra copy of a number in the source."""

    @property
    def is_often_spelt(self) -> bool:
        """Whether the other side may well have this number as a word."""
        return self.value in _OFTEN_SPELT and not self.needs_digits


@dataclass(frozen=True)
class Difference:
    """How the numbers of a translation differ from those of its source.

    As a boolean, it is true if a number is missing, or if a surplus number cannot be explained as
    the translation of a number word, such as `3` for `three`.
    """

    missing: list[Number]
    """The source's numbers that the translation lacks."""
    surplus: list[Number]
    """The translation's numbers that the source lacks."""

    def __bool__(self) -> bool:
        return bool(self.missing) or not all(number.is_often_spelt for number in self.surplus)


def compare_numbers(source: str, translation: str) -> Difference:
    """Compare the numbers of two texts by value, in any order."""
    if not (_DIGIT.search(source) or _DIGIT.search(translation)):
        return Difference([], [])
    readings = (  # "2 100" can be one number or two
        _compare(source, translation, ours, theirs)
        for ours in (_NUMBER, _SPACED_NUMBER)
        for theirs in (_NUMBER, _SPACED_NUMBER)
    )
    return min(readings, key=lambda found: len(found.missing) + len(found.surplus))


def lacks_minus(source: str, translation: str) -> bool:
    """Whether a negative number of the source has lost its sign."""
    negative = len(_NEGATIVE.findall(source))
    return bool(negative) and len(_MINUS.findall(translation)) < negative


def changed_numbers(source: str, translation: str) -> Difference:
    """Like `compare_numbers`, but also accepts `2,000,000` for `2 million`, and `0.5` for `.5`.

    The translator uses this more lenient comparison, so that it does not "repair" a correct number.
    """
    found = compare_numbers(source, translation)
    if len(found.missing) > _MAX_PAIRED:
        return found
    missing, surplus = [], [_with_leading_point(number, translation) for number in found.surplus]
    for number in (_with_leading_point(number, source) for number in found.missing):
        equal = (other for other in surplus if _are_equal(number, source, other, translation))
        if counterpart := next(equal, None):
            surplus.remove(counterpart)
        else:
            missing.append(number)
    return Difference(missing, surplus)


def with_numbers_of(source: str, translation: str) -> str:
    """Replace each wrong number of the translation with the source's number that it stands for.

    The translation is returned unchanged if the wrong numbers cannot be paired with missing ones.
    """
    found = changed_numbers(source, translation)
    if len(found.missing) != len(found.surplus) or _MYRIADS.search(source + translation):
        return translation
    repaired = translation
    for right, wrong in reversed([*zip(_intended(found), found.surplus, strict=True)]):
        if _scale_after(right, source) != _scale_after(wrong, translation):
            return translation  # the `2` of `2 million` cannot replace `2,000,001`
        if _PM.match(source, right.start):
            return translation  # the `5:30` of `5:30 pm` cannot replace `17:31`
        number = _with_separators_of(
            translation[wrong.start : wrong.end], source[right.start : right.end]
        )
        repaired = repaired[: wrong.start] + number + repaired[wrong.end :]
    return repaired


def _intended(found: Difference) -> list[Number]:
    """For each surplus number, the missing number that the model should have written instead.

    A translation may reorder its numbers, so the missing number with the most similar digits is
    chosen. If two surplus numbers would get the same one, all are paired in order instead.
    """
    if len(found.missing) > _MAX_PAIRED:
        return found.missing

    def nearest(position: int, wrong: Number) -> Number:
        in_order_first = found.missing[position], *found.missing
        return min(in_order_first, key=lambda right: Levenshtein.distance(right.value, wrong.value))

    chosen = [nearest(position, wrong) for position, wrong in enumerate(found.surplus)]
    return chosen if len(set(chosen)) == len(chosen) else found.missing


def _with_separators_of(wrong: str, right: str) -> str:
    """Write the correct number `right` with the separators of the model's number `wrong`.

    Those separators follow the target language. For example, English `1,500` replaces a wrong
    German `1.600` as `1.500`, because `1,500` would mean one and a half.
    """
    right = f"0{right}" if right[0] == "." else right
    ours, theirs = re.findall(r"\D", right), re.findall(r"\D", wrong)
    is_same_kind = bool(_GROUPED.fullmatch(right)) == bool(_GROUPED.fullmatch(wrong))
    if len(ours) != len(theirs) or not is_same_kind or not {*ours, *theirs} <= {".", ","}:
        return right
    separators = iter(theirs)
    return re.sub(r"\D", lambda _: next(separators), right)


def _with_leading_point(number: Number, text: str) -> Number:
    """Extend the `5` of `.5` to the whole fraction."""
    fraction = _LEADING_POINT.fullmatch(text, number.start - 1, number.end)
    return Number(*fraction.span(), f"0{fraction[0]}") if fraction else number


def _scale_after(number: Number, text: str) -> tuple[int, ...]:
    """The factors that a word such as `million` after the number may stand for, or else 1."""
    scales = (factors for word, factors in _SCALE_WORDS.items() if word.match(text, number.end))
    return next(scales, (1,))


def _are_equal(number: Number, text: str, other: Number, other_text: str) -> bool:
    """Whether two numbers have the same value, counting the scale word that follows each."""
    ours, theirs = _scale_after(number, text), _scale_after(other, other_text)
    are_decimals = all(re.fullmatch(r"\d+(\.\d+)?", n.value) for n in (number, other))
    if ours == theirs or not are_decimals:
        return number.value == other.value
    return any(Decimal(number.value) * a == Decimal(other.value) * b for a in ours for b in theirs)


def _compare(
    source: str, translation: str, ours: re.Pattern[str], theirs: re.Pattern[str]
) -> Difference:
    """Compare the numbers that the pattern `ours` finds in the source with those that `theirs`
    finds in the translation."""
    wanted, found = [*_numbers(source, ours)], [*_numbers(translation, theirs)]
    if _MYRIADS.search(source) or _MYRIADS.search(translation):  # 3 million is 300万
        wanted, found = (
            [n._replace(value=n.value.replace(".", "").strip("0")) for n in side]
            for side in (wanted, found)
        )
    missing, surplus = _without(wanted, found), _without(found, wanted)
    missing, surplus = _without_times(source, missing, surplus)
    surplus, missing = _without_times(translation, surplus, missing)
    values = {number.value for number in wanted}
    surplus = [n._replace(needs_digits=True) if n.value in values else n for n in surplus]
    return Difference(missing, surplus)


def _numbers(text: str, pattern: re.Pattern[str]) -> Iterator[Number]:
    """Yield the numbers in a text. A date or a list such as `1,2,3` gives one for each part."""
    for found in pattern.finditer(text):
        written = "".join(str(unicodedata.decimal(c, c)) for c in found[0])
        if grouped := _GROUPED.fullmatch(written):
            whole, separator, fraction = grouped.groups()
            value = whole.replace(separator, "") + (f".{fraction}" if fraction else "")
            yield Number(*found.span(), value)
        elif written.isdecimal() or _DATE_OR_LIST.fullmatch(written):
            for part in re.finditer(r"\d+", written):
                value = part[0].removeprefix("0") if len(part[0]) == 2 else part[0]
                start, end = found.start() + part.start(), found.start() + part.end()
                yield Number(start, end, value, bool(_AFTER_LETTER.match(text, start)))
        else:
            yield Number(*found.span(), re.sub(r"\D", ".", written))


def _without(numbers: list[Number], others: list[Number]) -> list[Number]:
    """The multiset difference by value: `numbers` minus `others`."""
    spare, rest = Counter(number.value for number in others), []
    for number in numbers:
        spare[number.value] -= 1
        if spare[number.value] < 0:
            rest.append(number)
    return rest


def _without_times(
    text: str, ours: list[Number], theirs: list[Number]
) -> tuple[list[Number], list[Number]]:
    """Remove the times of day that both sides have, but in different notations.

    `ours` are the unmatched numbers of `text`, and `theirs` those of the other side. For example,
    `5:30 pm` may be `17.30` or `17 h 30`, and `9:00` may be `9`.
    """
    for time in _CLOCK.finditer(text):
        if not any(number.start == time.start() for number in ours):
            continue
        hour, minute = int(time[1]), int(time[2] or time[3] or 0)
        for h in (hour, (hour + 12) % 24):
            parts = [str(h), str(minute)] if minute else [str(h)]
            for values in ([f"{h}.{minute:02}"], [f"{h:02}.{minute:02}"], parts):
                same = [Number(0, 0, value) for value in values]
                if any(n.start == time.start() for n in ours) and not _without(same, theirs):
                    ours = [number for number in ours if number.start != time.start()]
                    theirs = _without(theirs, same)
    return ours, theirs
