"""Detecting serious translation errors that barely affect a metric, such as a lost number."""

import re
import unicodedata
from collections import Counter

from nmt.characters import fingerprint
from nmt.text.repetition import loops

FAULTS = ("empty", "copied", "repeats", "lost numbers", "lost URLs")
_URL = re.compile(r"(?:https?://|www\.)[!-~]*[\w/]", re.ASCII)
_NUMBER = re.compile(r"\d+(?:[.,:\u066b]\d+)*")
# also matches the Indian grouping, 1,00,000
_THOUSANDS = re.compile(r"(?<=\d)[.,'\u2019\u066c](?=(?:\d\d,)*\d{3}(?!\d))")
_SPACED = re.compile(r"(?<![\d.,:])\d{1,3}(?:\s\d{3})+(?!\d)")


def faults_in(output: str, source: str, reference: str) -> list[str]:
    """The names of the `FAULTS` that one translation has.

    A fault does not count if the reference has it too. For example, the reference may spell out a
    number, or be a copy of a source that is only a name.
    """
    given = source or reference
    is_copy = bool(source) and fingerprint(output) == fingerprint(source) != fingerprint(reference)
    wanted = _numbers(_without_digit_spaces(reference)) & _numbers(_without_digit_spaces(given))
    found = {
        "empty": not output and bool(reference),
        "copied": is_copy,
        "repeats": loops(output) and not loops(reference),
        # "2 100" can be one number or two.
        "lost numbers": bool(wanted - (_numbers(_without_digit_spaces(output)) | _numbers(output))),
        "lost URLs": any(url in reference and url not in output for url in _URL.findall(given)),
    }
    return [fault for fault in FAULTS if found[fault]]


def _without_digit_spaces(line: str) -> str:
    return _SPACED.sub(lambda number: "".join(number[0].split()), line)


def _numbers(line: str) -> Counter[str]:
    """The line's numbers, normalised, since digits and separators differ between languages."""
    numbers = _NUMBER.findall(_THOUSANDS.sub("", line))
    return Counter("".join(str(unicodedata.decimal(c, ".")) for c in number) for number in numbers)
