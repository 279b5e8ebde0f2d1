"""What a reader is asked for, and what it gives."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from nmt.settings.corpora import Reading


class Unit(NamedTuple):
    """A sentence and its translations, as the file has them. What it lacks is empty."""

    source: str
    targets: tuple[str, ...]
    weight: str | None = None
    key: tuple[str, ...] | None = None
    """Its name, in formats that give one by which two files are aligned."""

    @property
    def translations(self) -> list[str]:
        """The targets that it has, or one blank."""
        return [*filter(None, self.targets)] or [""]


@dataclass
class Report:
    """What the user should know of how the files were read."""

    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        counts = [
            f"{count:,} {kind.replace('_', ' ')}" for kind, count in self.skipped.items() if count
        ]
        return self.notes + ([f"Skipped: {', '.join(counts)}."] if counts else [])


@dataclass(frozen=True)
class Request:
    source: str | None
    """The language of each side, or None if this file need not have it."""
    target: str | None
    how: Reading = field(default_factory=Reading)
    keep_codes: bool = False
    """Whether inline codes become tags in the text, or are dropped."""
    report: Report = field(default_factory=Report)
    is_output: bool = False
    """Whether a system's translations are wanted, of a file that may hold references too."""

    def one_side(self, texts: tuple[str, ...], key: tuple[str, ...] | None = None) -> Unit:
        """The unit of a file that has only the side asked for."""
        return Unit(texts[0], (), None, key) if self.source else Unit("", texts, None, key)
