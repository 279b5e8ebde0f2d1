"""Tab-separated values.

In corpus TSV files, quotation marks are ordinary text, but spreadsheets use them to enclose cells.
Unless `quoted` is set, the reader detects which convention a file follows.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from nmt.corpus.formats import csv
from nmt.corpus.formats.tables import (
    SAMPLE,
    Dialect,
    Numbered,
    check_header,
    filled,
    read_table,
    usual_width,
)
from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.lines import raw_lines
from nmt.corpus.opening import Source
from nmt.errors import ReadingError

_QUOTED = r'"((?:[^"]++|"")*+)"'
_WHOLE_CELL = re.compile(_QUOTED)
# part of a quoted cell that spans lines
_HALF_CELL = re.compile(r'"(?:[^"]++|"")*+|(?:[^"]++|"")*+"')
_CELL = re.compile(rf"(?:{_QUOTED}|([^\t\n]*))\t")
_MAX_CELL_LINES = 100
_DIALECT = Dialect(remedy="Correct the row", extra_columns=True)


def read(source: Source, request: Request) -> Iterator[Unit]:
    def lines() -> Iterator[str]:
        return raw_lines(source, request.how.encoding)

    start = [line.split("\t") for line in islice(filter(str.strip, lines()), SAMPLE)]
    width = usual_width(start)
    if source.implied_format == "tsv" and request.source and request.target and width == 1:
        return csv.read(source, request)  # it was saved with another delimiter
    if request.stated_only and start:  # before `_is_quoted`, which may read the whole file
        bare = ([cell.strip('"') for cell in line.split("\t")] for line in lines())
        check_header(str(source), list(islice(filled(enumerate(bare, 1)), SAMPLE)), request)

    def rows() -> Iterator[Numbered]:
        """Yield the rows. The quoting convention is detected at the first quotation mark."""
        numbered, told, decided = enumerate(lines(), 1), request.how.quoted, False
        for number, line in numbered:
            if not decided and '"' in line:
                decided = True
                if told or (told is None and _is_quoted(start, width, lines())):
                    rest = chain([(number, line)], numbered)
                    yield from _unquoted(source, rest, width, bool(told))
                    return
            yield number, line.split("\t")

    return read_table(str(source), rows(), request, _DIALECT)


def _is_quoted(start: list[list[str]], width: int, lines: Iterator[str]) -> bool:
    """Guess whether quotation marks enclose cells.

    They do if the header, a whole column, or every cell with a comma is quoted. Otherwise, patterns
    that only spreadsheets write, such as doubled quotes, are counted against patterns that they
    never write, such as a quotation mark in an unquoted cell.
    """
    if start and all(re.fullmatch(r'"[\w-]+"', cell) for cell in start[0]):  # a quoted header
        return True
    for column in zip(*(cells for cells in start if len(cells) == width), strict=True):
        if (
            len(column) > 2
            and all(map(_WHOLE_CELL.fullmatch, filter(None, column[1:])))
            and any(column[1:])
        ):
            return True
    with_commas = [cell for cells in start for cell in cells if "," in cell]
    if len(with_commas) > 2 and all(map(_WHOLE_CELL.fullmatch, with_commas)):  # as Excel does
        return True
    votes = 0
    for line in islice((line for line in lines if '"' in line), SAMPLE):
        cells = line.split("\t")
        if len(cells) != width:  # a tab or a line break in a quoted cell
            votes += 2 * any(cell.startswith('"') or cell.endswith('"') for cell in cells)
            continue
        for cell in cells:
            if whole := _WHOLE_CELL.fullmatch(cell):
                votes += 2 * ('"' in whole[1])
            elif not _HALF_CELL.fullmatch(cell):
                votes -= '"' in cell
    return votes > 0


def _unquoted(
    source: Source, numbered: Iterator[tuple[int, str]], width: int, sure: bool
) -> Iterator[Numbered]:
    """Parse rows with quoted cells, which may span lines. Other quotation marks are kept as text.

    `sure` is true if the user set `quoted`. Without it, an ambiguous row is an error.
    """
    ahead: deque[tuple[int, str]] = deque()
    while entry := ahead.popleft() if ahead else next(numbered, None):
        number, first = entry
        row = [first]
        if first.count('"') % 2:
            ahead.extend(islice(numbered, _MAX_CELL_LINES - len(ahead)))
            row = _rest_of_row(first, (line for _, line in ahead), width)
            for _ in row[1:]:
                ahead.popleft()
        whole_rows = sum(line.count("\t") == width - 1 for line in row)
        if whole_rows > 1 and not sure:
            raise ReadingError(
                f"{source}, line {number}: a quotation mark may start a cell that ends on line "
                f"{number + len(row) - 1}, or may be ordinary text.",
                "Set `quoted` to true or false.",
            )
        cells = _cells("\n".join(row)) if '"' in first else []
        yield (
            number,
            cells if len(cells) == width or (cells and not whole_rows) else first.split("\t"),
        )


def _rest_of_row(first: str, following: Iterator[str], width: int) -> list[str]:
    """The lines up to the closing quote if they form a valid row, or else only the first line."""
    row, quotes = [first], 1
    for line in following:
        row.append(line)
        if (quotes := quotes + line.count('"')) % 2 == 0:
            return row if len(_cells("\n".join(row))) == width else [first]
    return [first]


def _cells(row: str) -> list[str]:
    """Split a row into unquoted cells. Return [] if it has a line break outside quotes."""
    cells, position, row = [], 0, f"{row}\t"
    while found := _CELL.match(row, position):
        cells.append(found[2] if found[1] is None else found[1].replace('""', '"'))
        position = found.end()
    return cells if position == len(row) else []
