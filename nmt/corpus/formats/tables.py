"""Rows of cells, with or without a header, under a title or not."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from nmt.corpus.formats.headings import Layout, find_layout, looks_like_header, no_such_columns
from nmt.corpus.formats.units import Request, Unit
from nmt.errors import UserError, listing

SAMPLE = 200  # rows that show a table's shape
_TITLE_ROWS = 10
_NO_TEXT = re.compile(r"[\W\d_]+|\S*[\d_/]\S*", re.ASCII)  # a number, an id or an address

Numbered = tuple[int, list[str]]
"""A row's cells, after the number by which an editor shows it."""


@dataclass(frozen=True)
class Dialect:
    place: str = "line"
    remedy: str | None = None
    """What to do about a row of the wrong width. None where cells cannot shift."""
    quotes_line_breaks: bool = True
    """If not, a short row may be half of a broken one."""
    extra_columns: bool = False
    """Whether it is usual to have no header, and more columns after the first two."""


def filled(rows: Iterable[Numbered]) -> Iterator[Numbered]:
    return (row for row in rows if any(map(str.strip, row[1])))


def usual_width(rows: Iterable[Sequence[str]]) -> int:
    """The commonest number of cells. A row of one may be a title, so those count least."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda n: (counts[n] / (4 if n == 1 else 1), -n), default=0)


def find_header(
    sample: list[Numbered], request: Request, name: str, place: str = "line"
) -> tuple[int, Layout] | None:
    """Its index in the sample, and the columns."""
    named = request.how.columns
    targets: list[str | None] = [*named.target] if named.target else [None]
    sides = [named.source] * bool(request.source) + targets * bool(request.target)
    numbered = all(column and column.isdecimal() for column in (*sides, named.weight or "1"))
    width = usual_width([cell for cell in cells if cell.strip()] for _, cells in sample)
    for index, (number, cells) in enumerate(sample[:_TITLE_ROWS]):
        count = sum(bool(cell.strip()) for cell in cells)
        layout = find_layout(cells, request, f"{name}, {place} {number}")
        if (
            layout
            and count >= min(2, width)
            and (not numbered or looks_like_header(cells, request))
        ):
            return index, layout
        if count >= width and (index >= 3 or width == 1):
            break  # this far into the pairs, a row of languages is one of them
    return None


def read_table(
    name: str, all_rows: Iterable[Numbered], request: Request, dialect: Dialect
) -> Iterator[Unit]:
    rows = filled(all_rows)
    if not (sample := list(islice(rows, SAMPLE))):
        return
    header: list[str] = []
    if found := find_header(sample, request, name, dialect.place):
        index, layout = found
        header, sample = sample[index][1], sample[index + 1 :]
    else:
        width = usual_width(cells for _, cells in sample)
        titles = (sum(map(bool, cells)) < min(2, width) for _, cells in sample[:_TITLE_ROWS])
        index = next((i for i, is_title in enumerate(titles) if not is_title), 0)
        sample = sample[index:]
        layout = _without_header(name, sample, request, dialect)
    request.report.skipped["title_rows"] += index
    _check_is_text(name, sample, layout, request)

    usual = usual_width(cells for _, cells in sample)
    width = len(header) or usual
    # Cells beyond the header are harmless if empty, unless they hide a shift into an unused column.
    most = max(width, usual) if layout.width < width else None
    least = min(usual, width) if not dialect.quotes_line_breaks else 0
    for number, cells in chain(sample, rows):
        if cells == header:  # where tables were joined
            request.report.skipped["repeated_headers"] += 1
        elif dialect.remedy is None:
            yield layout.unit(cells + [""] * (layout.width - len(cells)))
        elif max(least, layout.width) <= len(cells) <= (most or len(cells)) and not any(
            map(str.strip, cells[width:])
        ):
            yield layout.unit(cells)
        elif request.how.skip_bad_rows:
            request.report.skipped["bad_rows"] += 1
        else:
            expected = max(width, layout.width)
            cause = "a separator" if len(cells) > width else "a line break"
            raise UserError(
                f"{name}, line {number}: the row has {len(cells)} cells where {expected} are "
                f"expected, perhaps from {cause} inside a sentence. {dialect.remedy}, "
                "or set `skip_bad_rows`."
            )


def _without_header(
    name: str, sample: list[Numbered], request: Request, dialect: Dialect
) -> Layout:
    (number, first), named = sample[0], request.how.columns
    width = usual_width(cells for _, cells in sample)
    if width == 1 and request.source and request.target:
        raise UserError(
            f"{name} has one column. Give a second file with the translations, or name this "
            "one's `format` or `delimiter`."
        )
    if any_named := named.source or named.target or named.weight:
        positions = {"source": named.source or "1", "target": named.target or ["2"]}
        how = request.how.model_copy(update={"columns": named.model_copy(update=positions)})
        if found := find_layout([""] * width, Request(request.source, request.target, how), name):
            return found
    header = next((row for row in sample[:3] if looks_like_header(row[1], request)), None)
    if any_named or header or (width > 2 and not dialect.extra_columns):
        number, first = header or (number, first)
        raise no_such_columns(f"{name}, {dialect.place} {number}", first, request)
    if width == 1:
        return Layout(0, ()) if request.source else Layout(None, (0,))
    request.report.notes.append(
        f"{name} has no header, so its first two columns are source and target: "
        f"{listing(first[:1])} → {listing(first[1:2])}"
    )
    return Layout(0, (1,) if request.target else ())


def _check_is_text(name: str, sample: list[Numbered], layout: Layout, request: Request) -> None:
    """A column of ids is easily taken for the source, or by its heading for Indonesian."""
    named = request.how.columns
    guessed = [layout.source] if request.source and not named.source else []
    for column in (*guessed, *(() if named.target else layout.targets)):
        cells = [row[column] for _, row in sample if column is not None and column < len(row)]
        ids = [cell for cell in cells if cell.isascii() and _NO_TEXT.fullmatch(cell.strip())]
        if len(ids) > max(1, 0.9 * len(cells)):
            raise UserError(
                f"{name}: a column of numbers or ids ({listing(ids, 3)}) would be read as text. "
                "Give the headings or numbers of the right ones in `columns`."
            )
