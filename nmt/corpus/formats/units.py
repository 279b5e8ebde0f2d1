"""What a reader is asked for, and what it gives."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from nmt.errors import ReadingError, UserError
from nmt.languages import fitting, language_of
from nmt.settings.corpora import Reading

DOUBTS = ("unconfirmed", "machine_made", "rejected")
"""The reasons to withhold a translation that the setting `keep_unconfirmed` overrides."""


class MissingLanguageError(UserError):
    """A sound file has no text in a language that was asked for."""


class UnconfirmedError(MissingLanguageError, ReadingError):
    def __init__(self, where: object) -> None:
        super().__init__(
            f"All translations in {where} are unconfirmed, machine-made or rejected.",
            "To read them anyway, set `keep_unconfirmed`.",
        )


class UnstatedLanguageError(UserError):
    """A file does not state a text's language, and `Request.stated_only` forbids a guess."""

    def __init__(self, where: object, problem: str = "does not state its languages") -> None:
        super().__init__(
            f"{where} {problem}, so the same text would be read for every direction. Add "
            "`languages: {source: …, target: …}` to the corpus, or use {source} and {target} in "
            "its path."
        )


class Unit(NamedTuple):
    """A sentence and its translations, as the file has them. What it lacks is empty."""

    source: str
    targets: tuple[str, ...]
    weight: str | None = None
    key: tuple[str, ...] | None = None
    """Its name, in formats that give one by which two files are aligned."""
    withheld: str | None = None
    """Why the reader has blanked a text that the file has. Skipped units are counted under it."""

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
    stated_only: bool = False
    """Whether to read only text that the file itself labels with the language asked for. Otherwise
    a reader may go by a column's position or role, since the user has named the languages."""
    is_glossary: bool = False
    """Whether headings may have the word `term`, and some rows a comment in a further cell."""

    def fitting(self, wanted: str, labels: Iterable[str]) -> list[str]:
        """The labels that mark text in `wanted`. With `stated_only`, `pt` does not mark pt-BR."""
        return [x for x in fitting(wanted, labels) if not (self.stated_only and _vaguer(x, wanted))]

    def one_side(self, texts: tuple[str, ...], key: tuple[str, ...] | None = None) -> Unit:
        """The unit of a file that has only the side asked for."""
        return Unit(texts[0], (), None, key) if self.source else Unit("", texts, None, key)


def _vaguer(label: str, wanted: str) -> bool:
    """Whether `label` is a bare language, while `wanted` has a region or an unusual script."""
    stated, asked = language_of(label), language_of(wanted)
    if not (stated and asked) or stated.territory or stated.script:
        return False
    return bool(asked.territory) or asked.script not in (None, stated.maximize().script)
