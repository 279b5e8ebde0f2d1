"""Finding a table's columns by their headings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nmt.corpus.formats.units import Request, Unit, UnstatedLanguageError
from nmt.errors import ReadingError, UserError, listing
from nmt.languages import fitting, language_of

NO_TEXT = re.compile(r"[\W\d_]+|\S*[\d_/]\S*", re.ASCII)  # a number, an id or an address

# Headings that name a column's role instead of its language.
_SOURCE = ("source", "src", "input", "original", "msgid", "mr")
_TARGET = ("target", "tgt", "trg", "translation", "msgstr")
_REFERENCE = ("reference", "references", "ref")
_OUTPUT = ("output", "hypothesis", "hyp", "prediction", "mt")
_TEXT = ("text", "sentence", "segment", "string")
_FILLER = re.compile(
    rf"(?<![a-z])({'|'.join((*_SOURCE[:-1], *_TARGET, *_REFERENCE, *_TEXT))})(?![a-z])", re.I
)
ROLES = (*_SOURCE, *_TARGET, *_REFERENCE, *_OUTPUT, *_TEXT)
LANGUAGE_OF_ROW = re.compile(r"(?:(source|src)|target|tgt|trg)[ _-]?(?:lang|language|locale)", re.I)
_TERM = re.compile(r"(?<![a-z])terms?(?![a-z])", re.I)
_KEY = re.compile(r"((string|message|segment)[ _-]?)?(id|key)", re.I)


class Formatted(str):
    """A spreadsheet value that is displayed differently from how it is stored, such as 0.5 as 50%.

    The displayed form depends on the viewer's locale, so such a cell is not read as text.
    """


@dataclass(frozen=True)
class Layout:
    """Which columns of a table to read, as 0-based indices."""

    source: int | None
    targets: tuple[int, ...]
    weight: int | None = None
    languages: tuple[tuple[int, str], ...] = ()
    """`(column, language)` for each column of language codes. Other languages' rows are skipped."""
    exchange: tuple[tuple[int, ...], ...] = ()
    """Pairs of columns to swap in a row whose languages are in the opposite order."""
    key: int | None = None
    """The column of row ids, by which the rows of two files are joined."""

    @property
    def texts(self) -> list[int]:
        return [column for column in (self.source, *self.targets) if column is not None]

    @property
    def columns(self) -> list[int]:
        found = (*self.texts, self.weight, *(i for i, _ in self.languages))
        return [column for column in found if column is not None]

    @property
    def width(self) -> int:
        """The minimum number of cells that a row must have."""
        return max(self.columns) + 1

    def wants(self, cells: Sequence[str], request: Request, name: str) -> bool:
        """Whether a row is in the requested languages. Always true without language columns."""
        stated = [(wanted, cells[i]) for i, wanted in self.languages if cells[i].strip()]
        if not all(request.fitting(wanted, [label]) for wanted, label in stated):
            return False
        if request.stated_only and len(stated) < len(self.languages):
            raise UnstatedLanguageError(name, "has a row that does not state its languages")
        return True

    def exchanged(self, cells: Sequence[str]) -> list[str]:
        row = list(cells)
        for one, other in self.exchange:
            row[one], row[other] = row[other], row[one]
        return row

    def unit(self, cells: Sequence[str]) -> Unit:
        texts = ["" if self.source is None else cells[self.source]]
        texts += [cells[i] for i in self.targets]
        weight = None if self.weight is None else cells[self.weight]
        name = self.key is not None and self.key < len(cells) and cells[self.key].strip()
        withheld = None
        if Formatted in map(type, texts):
            texts = ["" if isinstance(text, Formatted) else text for text in texts]
            withheld = "formatted_numbers_or_dates"
        return Unit(texts[0], tuple(texts[1:]), weight, (name,) if name else None, withheld)

    def note(self, name: str, headings: Sequence[str]) -> list[str]:
        """A list with one log line that names the columns read. Empty if all columns are read."""
        taken = listing(headings[i] for i in self.columns)
        had_choice = len([*filter(None, headings)]) > len(self.columns)
        return [f"{name}: read the columns {taken}."] if had_choice else []


def find_layout(cells: Sequence[str], request: Request, where: str) -> Layout | None:
    """Treat `cells` as a header and find the requested columns. Return None if any is missing.

    Each side is the column that the `columns` setting names, or else the one headed by its
    language, or else the one headed by its role, such as `source`.
    """
    if request.is_glossary:  # treat `Term [en]` like `Text [en]`
        cells = [_TERM.sub("text", cell) for cell in cells]
    header, named = Header.of(cells, where), request.how.columns
    source, weight = header.named(named.source), header.named(named.weight)
    targets = [header.named(name) for name in named.target or ()]
    if (named.source and not source) or (named.weight and not weight) or not all(targets):
        return None
    target = [column for (column,) in targets]
    if request.is_output:
        target = target or header.with_role(_OUTPUT)
    source = source or header.in_language(request.source, request.target, taken=target)
    target = target or header.in_language(request.target, request.source, taken=source)

    # Fall back on role headings, unless one side was found and the table also has columns in other
    # languages. In such a table, `source` more likely heads a column of provenance.
    if not (source or target) or not header.has_other_languages(request):
        for roles in (_TARGET, _REFERENCE, _OUTPUT, () if request.source else _TEXT):
            target = target or header.with_role(roles)
        source = source or [i for i in header.with_role((*_SOURCE, *_TEXT)) if i not in target]
    if not request.source and source == target:  # two files may have their text in the same column
        source = []
    if request.source and len(source) > 1:
        raise header.ambiguous(source, "the source")
    if (request.source and not source) or (
        request.target and (not target or set(source) & set(target))
    ):
        return None
    keys = (i for i, heading in enumerate(header.headings) if _KEY.fullmatch(heading))
    return Layout(
        source[0] if len(source) == 1 else None,
        tuple(target) if request.target else (),
        weight[0] if weight else None,
        header.languages_of_rows(request),
        key=next((i for i in keys if i not in source + target), None),
    )


def looks_like_header(cells: Sequence[str], request: Request) -> bool:
    header = Header.of(filter(str.strip, cells))
    wanted = filter(None, (request.source, request.target))
    roles = header.with_role(("id", *ROLES))
    return (
        any(fitting(language, header.labels) for language in wanted)
        or len(set(map(language_of, header.languages))) > 1
        or len({header.headings[i].casefold() for i in roles}) > 1
    )


def no_such_columns(where: str, headings: Sequence[str], request: Request) -> UserError:
    named = request.how.columns
    wanted = [request.source and (named.source or request.source)]
    wanted += [*(named.target or [request.target] if request.target else ()), named.weight]
    for number in (int(name) for name in wanted if name and name.isdecimal()):
        if not 1 <= number <= len(headings):
            return UserError(
                f"{where}: has no column {number}. It has {len(headings)}, numbered from 1."
            )
    return ReadingError(
        f"{where}: found no columns for {' and '.join(filter(None, wanted))} among: "
        f"{listing(headings)}.",
        "Check the languages, or give headings or numbers in `columns`.",
    )


def is_language(label: str) -> bool:
    """Whether a label is the name or a code of a language that has a two-letter code.

    Other languages do not count, because most three-letter words are some language's code. Nor do
    codes that are also common headings, such as `id`, `no` and `mt`.
    """
    known = len(getattr(language_of(label), "language", "...")) == 2
    return known and label.casefold() not in ("id", "no", *_SOURCE, *_OUTPUT)


@dataclass(frozen=True)
class Header:
    """The headings of a table, or the keys of its records."""

    headings: list[str]
    where: str
    """The file and line of the header, for error messages."""

    @classmethod
    def of(cls, cells: Iterable[str], where: str = "") -> "Header":
        """Build a header from a row's cells, normalising their white space."""
        return cls([" ".join(cell.split()) for cell in cells], where)

    @property
    def labels(self) -> list[str]:
        """Each heading without its role words: `de` for `text_de` or `Target text (de)`."""
        return [*map(_label, self.headings)]

    @property
    def languages(self) -> list[str]:
        return [*filter(is_language, self.labels)]

    def has_other_languages(self, request: Request) -> bool:
        wanted = filter(None, (request.source, request.target))
        return bool(set(self.languages).difference(*(fitting(w, self.languages) for w in wanted)))

    def named(self, name: str | None) -> list[int]:
        if name is None:
            return []
        found = [i for i, text in enumerate(self.headings) if text.casefold() == name.casefold()]
        if len(found) > 1:
            raise self.ambiguous(found, name)
        numbered = name.isdecimal() and 1 <= int(name) <= len(self.headings)
        return found or ([int(name) - 1] if numbered else [])

    def in_language(self, language: str | None, other: str | None, taken: list[int]) -> list[int]:
        if not language:
            return []
        labels = {i: label for i, label in enumerate(self.labels) if i not in taken}
        theirs = other and language_of(other)
        # if the other side is en-GB, its column does not also match en
        if theirs and theirs != language_of(language):
            labels = {i: label for i, label in labels.items() if language_of(label) != theirs}
        fits = fitting(language, labels.values())
        found = [i for i, label in labels.items() if label in fits]
        if len(found) > 1:
            raise self.ambiguous(found, language)
        return found

    def with_role(self, roles: Sequence[str]) -> list[int]:
        """The columns headed by one of `roles`, including forms like `Source text` and `ref_2`."""
        pattern = re.compile(rf"({'|'.join(roles)})([ _-]?({'|'.join(_TEXT)}|\d+))?", re.I)
        return [
            i for i, heading in enumerate(self.headings) if roles and pattern.fullmatch(heading)
        ]

    def languages_of_rows(self, request: Request) -> tuple[tuple[int, str], ...]:
        found = ((i, LANGUAGE_OF_ROW.fullmatch(text)) for i, text in enumerate(self.headings))
        wanted = ((i, request.source if m[1] else request.target) for i, m in found if m)
        return tuple((i, language) for i, language in wanted if language)

    def ambiguous(self, columns: list[int], wanted: str) -> UserError:
        return ReadingError(
            f"{self.where}: the columns {listing(self.headings[i] for i in columns)} all fit "
            f"{wanted}.",
            "Choose one in `columns`, or add the region to the language code.",
        )


def _label(heading: str) -> str:
    rest = _FILLER.sub("", heading[:80]).strip(" _-:.").translate(str.maketrans("[]", "()"))
    rest = rest[1:-1] if re.fullmatch(r"\(.*\)", rest) else re.sub(" - (.*)", r" (\1)", rest)
    return rest or heading
