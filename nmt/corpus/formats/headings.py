"""Finding a table's columns by their headings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nmt.corpus.formats.units import Request, Unit, UnstatedLanguageError
from nmt.errors import ReadingError, UserError, listing
from nmt.languages import fitting, language_of

NO_TEXT = re.compile(r"[\W\d_]+|\S*[\d_/]\S*", re.ASCII)  # a number, an id or an address

# Headings that say what a column is for, and not its language.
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
    """The value of a workbook's cell that is shown as something else: 0.5 for 50%.

    What is shown depends on the locale of whoever opens the workbook, so it is not read as text.
    """


@dataclass(frozen=True)
class Layout:
    """Positions of columns, from 0."""

    source: int | None
    targets: tuple[int, ...]
    weight: int | None = None
    languages: tuple[tuple[int, str], ...] = ()
    """Columns that state each row's language, and the one that they must state."""
    exchange: tuple[tuple[int, ...], ...] = ()
    """Pairs of columns whose cells change places in a row that has its languages the other way."""
    key: int | None = None
    """The column that names each row, by which the rows of two files are joined."""

    @property
    def texts(self) -> list[int]:
        return [column for column in (self.source, *self.targets) if column is not None]

    @property
    def columns(self) -> list[int]:
        found = (*self.texts, self.weight, *(i for i, _ in self.languages))
        return [column for column in found if column is not None]

    @property
    def width(self) -> int:
        """The cells that a row must have."""
        return max(self.columns) + 1

    def wants(self, cells: Sequence[str], request: Request, name: str) -> bool:
        """Whether a row is in the languages asked for, by its columns of languages if any."""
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
        """Which columns it took, where there was a choice."""
        taken = listing(headings[i] for i in self.columns)
        had_choice = len([*filter(None, headings)]) > len(self.columns)
        return [f"{name}: read the columns {taken}."] if had_choice else []


def find_layout(cells: Sequence[str], request: Request, where: str) -> Layout | None:
    """The columns, if these cells are a header that has all of them.

    Each side is the column that the settings name, or else the one headed by its language, or
    else the one headed by its role.
    """
    if request.is_glossary:  # `Term [en]` and `Source term` then read as they do with `text`
        cells = [_TERM.sub("text", cell) for cell in cells]
    header, named = Header([" ".join(cell.split()) for cell in cells], where), request.how.columns
    source, weight = header.named(named.source), header.named(named.weight)
    targets = [header.named(name) for name in named.target or ()]
    if (named.source and not source) or (named.weight and not weight) or not all(targets):
        return None
    target = [column for (column,) in targets]
    if request.is_output:
        target = target or header.with_role(_OUTPUT)
    source = source or header.in_language(request.source, request.target, taken=target)
    target = target or header.in_language(request.target, request.source, taken=source)

    # Beside columns of other languages, one called `source` is more likely where a row came from.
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
    header = Header([" ".join(cell.split()) for cell in cells if cell.strip()], "")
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
    """Surely so. Most words of three letters are some language's code."""
    known = len(getattr(language_of(label), "language", "...")) == 2
    return known and label.casefold() not in ("id", "no", *_SOURCE, *_OUTPUT)


@dataclass(frozen=True)
class Header:
    """The headings of a table, or the keys of its records."""

    headings: list[str]
    where: str

    @property
    def labels(self) -> list[str]:
        """What each says besides its role: `de` of `text_de` or of `Target text (de)`."""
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
        if theirs and theirs != language_of(language):  # en-GB is not en's too
            labels = {i: label for i, label in labels.items() if language_of(label) != theirs}
        fits = fitting(language, labels.values())
        found = [i for i, label in labels.items() if label in fits]
        if len(found) > 1:
            raise self.ambiguous(found, language)
        return found

    def with_role(self, roles: Sequence[str]) -> list[int]:
        """With `Source text`, and the numbered references `ref1` and `ref_2`."""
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
            "Choose in `columns`, or add the region to the language.",
        )


def _label(heading: str) -> str:
    rest = _FILLER.sub("", heading[:80]).strip(" _-:.").translate(str.maketrans("[]", "()"))
    rest = rest[1:-1] if re.fullmatch(r"\(.*\)", rest) else re.sub(" - (.*)", r" (\1)", rest)
    return rest or heading
