"""The types that all corpus readers share: the `Request` they take, and the `Unit`s they yield."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from nmt.errors import ReadingError, UserError
from nmt.languages import fitting, language_of
from nmt.settings.corpora import Reading

UNCONFIRMED_REASONS = ("unconfirmed", "machine_made", "rejected")
"""The reasons to distrust a translation, which is then skipped unless `keep_unconfirmed` is on."""


class MissingLanguageError(UserError):
    """A file is valid, but has no text in a requested language."""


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
    """A source sentence and its translations, as read from a file. A missing side is empty."""

    source: str
    targets: tuple[str, ...]
    weight: str | None = None
    key: tuple[str, ...] | None = None
    """The unit's id, if the format has ids. Two files can be joined by it."""
    withheld: str | None = None
    """Why the unit has no usable text, such as `unconfirmed`, or None. `Report` counts these."""

    @property
    def translations(self) -> list[str]:
        """The non-empty targets, or one empty string if there are none."""
        return [*filter(None, self.targets)] or [""]


@dataclass
class Report:
    """What to log about reading a corpus: counts of skipped units by reason, and notes."""

    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        counts = [
            f"{count:,} {kind.replace('_', ' ')}" for kind, count in self.skipped.items() if count
        ]
        return self.notes + ([f"Skipped: {', '.join(counts)}."] if counts else [])


@dataclass(frozen=True)
class Request:
    """What a reader should extract from a file."""

    source: str | None
    """The source language, or None if the source side is not read from this file."""
    target: str | None
    """The target language, or None if the target side is not read from this file."""
    how: Reading = field(default_factory=Reading)
    """The corpus's reading settings, such as `format` and `columns`."""
    keep_codes: bool = False
    """Whether inline codes become tags in the text, or are dropped."""
    report: Report = field(default_factory=Report)
    is_output: bool = False
    """Whether to read a system's translations, from a file that may also hold references."""
    stated_only: bool = False
    """Whether to read only text that the file itself labels with the requested language. If false,
    a reader may also choose a column by its position, or by a heading such as `source`."""
    is_glossary: bool = False
    """Whether the file is a glossary, which may have `term` in headings and extra cells in rows."""

    def fitting(self, wanted: str, labels: Iterable[str]) -> list[str]:
        """The labels that match the language `wanted`.

        With `stated_only`, the label `pt` does not match a request for `pt-BR`.
        """
        return [x for x in fitting(wanted, labels) if not (self.stated_only and _vaguer(x, wanted))]

    def one_side(self, texts: tuple[str, ...], key: tuple[str, ...] | None = None) -> Unit:
        """Make a unit from a monolingual file, with `texts` on the side that was requested."""
        return Unit(texts[0], (), None, key) if self.source else Unit("", texts, None, key)


def _vaguer(label: str, wanted: str) -> bool:
    """Whether `label` is a bare language, while `wanted` has a region or an unusual script."""
    stated, asked = language_of(label), language_of(wanted)
    if not (stated and asked) or stated.territory or stated.script:
        return False
    return bool(asked.territory) or asked.script not in (None, stated.maximize().script)
