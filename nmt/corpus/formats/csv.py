"""CSV files. The delimiter is detected among tab, semicolon, comma and `|`, unless it is set."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from nmt.corpus.formats.tables import (
    SAMPLE,
    Dialect,
    Numbered,
    filled,
    find_header,
    read_table,
    usual_width,
)
from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.lines import MAX_LINE, raw_lines
from nmt.corpus.opening import Source
from nmt.errors import ReadingError, UserError

_DELIMITERS = "\t;,|"
_DIALECT = Dialect(remedy="Put that sentence in double quotes")


def read(source: Source, request: Request) -> Iterator[Unit]:
    lines = raw_lines(source, request.how.encoding)
    start, delimiter = list(islice(lines, SAMPLE)), request.how.delimiter
    if start and (hint := re.fullmatch(r"sep=(.)\s*", start[0])):  # Excel's delimiter declaration
        start[0], delimiter = "", delimiter or hint[1]
    delimiter = delimiter or _find_delimiter(str(source), start, request)
    rows = _rows(str(source), chain(start, lines), delimiter)
    return read_table(str(source), rows, request, _DIALECT)


def _rows(name: str, lines: Iterable[str], delimiter: str) -> Iterator[Numbered]:
    csv.field_size_limit(MAX_LINE)
    number = 1
    try:
        # Without `strict`, a stray quotation mark would silently merge later rows into one cell.
        ended = (line.replace("\r", " ") + "\n" for line in lines)
        rows = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
        for cells in rows:
            yield number, cells
            number = rows.line_num + 1
    except (csv.Error, ValueError) as error:
        raise UserError(
            f"{name}, line {number}: a quoted cell is not closed properly ({error}). Put the "
            'whole cell in quotes, and write each quote inside it twice: "a ""b"" c".'
        ) from None


def _find_delimiter(name: str, lines: list[str], request: Request) -> str:
    """Detect the delimiter from a file's first lines.

    It is the first one with which a header is found. Without a header, it is the one that splits
    the most rows into the same number of cells.
    """
    evenness = {}
    for delimiter in _DELIMITERS:
        sample: list[Numbered] = []
        with suppress(UserError):  # the wrong delimiter, or a sample that ends inside a cell
            sample.extend(filled(_rows(name, lines, delimiter)))
        header = find_header(sample, request, name)
        if header and len(sample[header[0]][1]) > 1:
            return delimiter
        if (width := usual_width(cells for _, cells in sample)) > 1:
            evenness[delimiter] = sum(len(cells) == width for _, cells in sample)
    # In a monolingual file, commas that are all followed by a space are punctuation.
    if not (request.source and request.target) and not re.search(r',\S|, *"', "\n".join(lines)):
        evenness.pop(",", None)
        if not evenness:
            return "\x1f"  # not found in text, so each line is one cell
    best = [delimiter for delimiter, rows in evenness.items() if rows == max(evenness.values())]
    if len(best) > 1 and "\t" not in best:
        raise ReadingError(
            f"{name}: the delimiter could be {best[0]!r} or {best[1]!r}.",
            "Set `delimiter`, with `format: csv` if the file's name does not end in .csv.",
        )
    return best[0] if best else ","
