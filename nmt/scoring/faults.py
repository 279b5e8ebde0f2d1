"""Faults in a translation that metrics hardly notice."""

import re
import unicodedata
from collections import Counter

from nmt.corpus.characters import fingerprint

FAULTS = ("empty", "copied", "repeats", "lost numbers", "lost URLs")
_URL = re.compile(r"(?:https?://|www\.)[!-~]*[\w/]", re.ASCII)
_NUMBER = re.compile(r"\d+(?:[.,:\u202f]\d+)*")
_LOOP = re.compile(r"(\S.{1,40}?) ?\1 ?\1")


def faults_in(output: str, source: str, reference: str) -> list[str]:
    """What the reference also does is no fault: it may spell a number out, or keep a name."""
    given = source or reference
    is_copy = bool(source) and fingerprint(output) == fingerprint(source) != fingerprint(reference)
    found = {
        "empty": not output and bool(reference),
        "copied": is_copy,
        "repeats": _loops(output) and not _loops(reference),
        "lost numbers": bool((_numbers(reference) & _numbers(given)) - _numbers(output)),
        "lost URLs": any(url in reference and url not in output for url in _URL.findall(given)),
    }
    return [fault for fault in FAULTS if found[fault]]


def _numbers(line: str) -> Counter[str]:
    """Without separators, which differ between languages."""
    digits = (filter(str.isdecimal, number) for number in _NUMBER.findall(line))
    return Counter("".join(str(unicodedata.digit(digit)) for digit in number) for number in digits)


def _loops(line: str) -> bool:
    return any(any(map(str.isalpha, found[1])) for found in _LOOP.finditer(line[:2000]))
