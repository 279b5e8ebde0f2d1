"""What `nmt translate` reports about the lines that a person should review."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nmt.decoding.translation import Translation

_NAMED_LINES = 20  # most line numbers that the summary lists for each flag


def as_json(translation: "Translation") -> dict[str, Any]:
    match = translation.match
    return {
        "translation": translation.text,
        "confidence": translation.confidence,
        "flags": [*translation.flags],
        "match": match and asdict(match) | {"exact": match.is_exact},
    }


class Review:
    """Collects the translations' review flags for the summary that is printed at the end.

    For each flag, it counts the lines and keeps the first few line numbers.
    """

    def __init__(self) -> None:
        self._counts, self._lines = Counter[str](), dict[str, list[int]]()
        self._repairs = 0

    def add(self, number: int, translation: "Translation") -> None:
        self._repairs += translation.repairs
        for flag in translation.flags:
            self._counts[flag] += 1
            if self._counts[flag] <= _NAMED_LINES:
                self._lines.setdefault(flag, []).append(number)

    def summary(self) -> Iterator[str]:
        if self._repairs:
            yield f"Inline codes needed {self._repairs:,} repair{'s' * (self._repairs > 1)}."
        for flag, lines in self._lines.items():
            rest = self._counts[flag] - len(lines)
            more = f" and {rest:,} more, which --json shows" if rest else ""
            numbers = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}{more}"
            yield f"Review {numbers}: {flag.replace('_', ' ')}."
