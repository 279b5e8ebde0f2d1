"""Shared code of TSV, CSV and XLSX: finding a table's header and columns, and reading its rows.

A table may start with title rows, and may have no header.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from nmt.corpus.formats.headings import (
    NO_TEXT,
    Layout,
    find_layout,
    looks_like_header,
    no_such_columns,
)
from nmt.corpus.formats.keys import check_has_no_keys
from nmt.corpus.formats.language_columns import (
    code_columns,
    coded_layout,
    has_language_codes,
    is_one_name,
    labelled,
)
from nmt.corpus.formats.later_headers import LaterHeaders
from nmt.corpus.formats.stated_languages import check_stated, states_languages
from nmt.corpus.formats.units import Request, Unit, UnstatedLanguageError
from nmt.errors import ReadingError, listing

SAMPLE = 200  # rows that are examined to detect a table's layout
# A header is sought in the first `_TITLE_ROWS` rows. At most `_FULL_TITLE_ROWS` rows above it may
# be as wide as the table.
_TITLE_ROWS, _FULL_TITLE_ROWS = 20, 3

Numbered = tuple[int, list[str]]
"""A row's number, as an editor shows it, and its cells."""


@dataclass(frozen=True)
class Dialect:
    """The ways in which the table formats differ."""

    place: str = "line"
    """The word for a row in messages."""
    remedy: str | None = None
    """The advice for a row with the wrong number of cells. None if widths are not checked."""
    extra_columns: bool = False
    """Whether a table without a header may have further columns after source and target."""


def filled(rows: Iterable[Numbered]) -> Iterator[Numbered]:
    return (row for row in rows if _count(row[1]))


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    """The most common number of cells per row. One-cell rows may be titles, so they count less."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda n: (counts[n] / (4 if n == 1 else 1), -n), default=0)


def find_header(
    sample: list[Numbered], request: Request, name: str, place: str = "line"
) -> tuple[int, Layout] | None:
    """Return the header's index in `sample` and the columns to read, or None if there is none."""
    named, told = request.how.columns, request.how.header
    given = [*filter(None, (named.source, named.weight)), *(named.target or ())]
    only_numbers = given and all(map(str.isdecimal, given))  # column numbers match any row
    width, full_rows = usual_width([*filter(str.strip, cells)] for _, cells in sample), 0
    codes = [] if told else _code_columns(sample, request)
    for index, (number, cells) in enumerate(sample[:_TITLE_ROWS] if told is not False else ()):
        if has_language_codes(cells, codes):
            break
        may_be = told or not only_numbers or looks_like_header(cells, request)
        wide, where = _count(cells) >= min(2, width), f"{name}, {place} {number}"
        if wide and may_be and (layout := find_layout(cells, request, where)):
            return None if set(layout.texts) & set(codes) else (index, layout)
        full_rows += _count(cells) >= width and not cells[0].endswith(":")
        if full_rows > (_FULL_TITLE_ROWS if width > 1 else 0):
            break  # this far down, a row of language names is a sentence pair
    return None


def check_header(name: str, sample: list[Numbered], request: Request, place: str = "line") -> None:
    """Raise unless a table's header states the languages asked for. See `check_stated`."""
    rows = [cells for _, cells in sample]
    if found := find_header(sample, request, name, place):
        index = found[0]
    elif _is_coded(sample, request):
        return
    else:
        width = usual_width([*filter(str.strip, cells)] for cells in rows)
        wide = [i for i, cells in enumerate(rows[:_TITLE_ROWS]) if _count(cells) >= min(2, width)]
        tried = wide[: 1 + _FULL_TITLE_ROWS * (width > 1)]
        headers = [i for i in tried if states_languages(rows[i], request)]
        if not headers or request.how.header is False:
            raise UnstatedLanguageError(name, "has no header that states its languages")
        index = headers[0]
    check_stated(name, rows[index], rows[index + 1 :], found[1] if found else None, request)


def read_table(
    name: str, rows: Iterator[Numbered], request: Request, dialect: Dialect
) -> Iterator[Unit]:
    start, sample = list[Numbered](), list[Numbered]()
    for row in rows:
        start.append(row)
        sample += filled([row])
        if len(sample) == SAMPLE or (sample and len(start) > 100 * SAMPLE):
            break
    if not sample:
        return
    if request.stated_only:
        check_header(name, sample, request, dialect.place)
    header, layout, above = _detect_layout(name, sample, request, dialect)
    sample = [row for row in sample if row[0] > above]
    _check_is_text(name, sample, layout, request)
    check_has_no_keys(name, (cells for _, cells in sample), layout, request)

    usual, skipped = usual_width(cells for _, cells in sample), request.report.skipped
    width = len(header) or usual
    is_strict = dialect.remedy and not (request.is_glossary and dialect.extra_columns)
    later = LaterHeaders(header, _code_columns(sample, request), request)
    for number, cells in (row for row in chain(start, rows) if row[0] > above):
        if not _count(cells):
            # keep blank rows of a single column, which is aligned with another file by position
            if width == 1:
                yield layout.unit([""])
            continue
        if cells == header:  # a repeated header, from concatenating tables
            skipped["repeated_headers"] += 1
        elif width > 1 and later.is_header(cells):
            skipped["repeated_headers"] += 1
            layout = later.layout_under(cells, layout, f"{name}, {dialect.place} {number}")
            header, width, usual = cells, len(cells), len(cells)
        elif is_strict and not _has_valid_width(cells, layout, width, usual):
            skipped["bad_rows"] += 1
            if not request.how.skip_bad_rows:
                raise ReadingError(
                    f"{name}, line {number}: the row has {len(cells)} cells where {width} are "
                    "expected, perhaps from "
                    f"{'a separator' if len(cells) > width else 'a line break'} "
                    "inside a sentence.",
                    f"{dialect.remedy}, or set `skip_bad_rows`.",
                )
        elif layout.wants(cells := cells + [""] * (layout.width - len(cells)), request, name):
            yield layout.unit(cells)
        elif layout.exchange and layout.wants(turned := layout.exchanged(cells), request, name):
            yield layout.unit(turned)
        else:
            skipped["in_other_languages"] += 1


def _count(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _usual_rows(sample: list[Numbered]) -> list[list[str]]:
    width = usual_width(cells for _, cells in sample)
    return [cells for _, cells in sample if len(cells) == width and _count(cells) > 1]


def _code_columns(sample: list[Numbered], request: Request) -> list[int]:
    rows = _usual_rows(sample)
    return code_columns(rows, request) if rows else []


def _is_coded(sample: list[Numbered], request: Request) -> bool:
    """Whether two columns of language codes identify the source and target of each row."""
    named = request.how.columns
    is_named = named.source or named.target or named.weight
    return not is_named and len(_code_columns(sample, request)) == 2


def _has_valid_width(cells: list[str], layout: Layout, width: int, usual: int) -> bool:
    if len(cells) < max(layout.width, min(usual, width)) or _count(cells[width:]):
        return False
    # Extra empty cells at the end are harmless, unless text may have shifted into an unread column.
    return layout.width >= width or len(cells) <= max(width, usual)


def _detect_layout(
    name: str, sample: list[Numbered], request: Request, dialect: Dialect
) -> tuple[list[str], Layout, int]:
    """Return the header (or []), the columns to read, and the number of the row above the data."""
    if found := find_header(sample, request, name, dialect.place):
        (number, header), layout = sample[found[0]], found[1]
        request.report.skipped["title_rows"] += found[0]
        request.report.notes += layout.note(name, header)
        return header, layout, number
    width = usual_width(cells for _, cells in sample)
    full = (
        i for i, (_, cells) in enumerate(sample[:_TITLE_ROWS]) if _count(cells) >= min(2, width)
    )
    titles = next(full, 0)
    request.report.skipped["title_rows"] += titles
    (number, first), has_header = sample[titles], request.how.header
    codes = _code_columns(sample, request)
    if _is_coded(sample, request):
        has_header = not has_language_codes(first, codes) if has_header is None else has_header
        rows = _usual_rows(sample[titles + has_header :])
        layout = coded_layout(name, rows, codes, request)
    else:
        layout = _by_position(name, sample[titles:], request, dialect, codes)
        if set(layout.texts).isdisjoint(codes):
            layout = labelled(layout, codes, request)
    if has_header:
        return first, layout, number
    if width > 1 and request.how.header is None and not layout.exchange:
        shown = " → ".join(listing(first[i : i + 1]) for i in layout.texts)
        request.report.notes.append(
            f"{name} has no header that names its columns, so its first row is a pair: {shown}"
        )
    return [], layout, sample[titles - 1][0] if titles else 0


def _by_position(
    name: str, sample: list[Numbered], request: Request, dialect: Dialect, codes: list[int]
) -> Layout:
    """Choose columns by position, in a table whose header does not identify them."""
    named, width = request.how.columns, usual_width(cells for _, cells in sample)
    if width == 1 and request.source and request.target:
        raise ReadingError(
            f"{name} has one column.",
            "Give a second file with the translations. If this file does have both languages, "
            "set its `format`. Use `csv` for columns separated by semicolons or other characters.",
        )
    number, first = sample[0]
    if named.source or named.target or named.weight:
        positions = named.model_copy(
            update={"source": named.source or "1", "target": named.target or ["2"]}
        )
        numbered = Request(
            request.source, request.target, request.how.model_copy(update={"columns": positions})
        )
        if found := find_layout([""] * width, numbered, name):
            return found
    elif request.how.header is None and (
        rows := [
            r
            for r in sample[:3]
            if looks_like_header(r[1], request) and not has_language_codes(r[1], codes)
        ]
    ):
        number, first = rows[0]
    elif width == 1:
        return Layout(0, ()) if request.source else Layout(None, (0,))
    elif width == 2 or dialect.extra_columns:
        return Layout(0, (1,) if request.target else ())
    raise no_such_columns(f"{name}, {dialect.place} {number}", first, request)


def _check_is_text(name: str, sample: list[Numbered], layout: Layout, request: Request) -> None:
    """Raise if an automatically chosen column holds ids or labels instead of sentences.

    A column of ids is easily mistaken for the source, or by its heading `id` for Indonesian.
    """
    named = request.how.columns
    guessed = [layout.source] if request.source and not named.source else []
    codes, is_wide = _code_columns(sample, request), any(len(row) > 2 for _, row in sample)
    for column in (*guessed, *(() if named.target else layout.targets)):
        cells = [row[column] for _, row in sample if column is not None and column < len(row)]
        ids = [cell for cell in cells if cell.isascii() and NO_TEXT.fullmatch(cell.strip())]
        if len(ids) > max(1, 0.9 * len(cells)):
            raise ReadingError(
                f"{name}: a column of numbers or ids ({listing(ids, 3)}) would be read as text.",
                "Set `columns` to the headings or numbers of the columns that hold the sentences.",
            )
        if column in codes or (is_wide and is_one_name(cells)):
            raise ReadingError(
                f"{name}: a column of labels ({listing(cells, 3)}) would be read as text.",
                "Set `columns` to the headings or numbers of the columns that hold the sentences.",
            )
