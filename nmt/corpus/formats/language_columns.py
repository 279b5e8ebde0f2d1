"""Tables with columns of language codes, such as `eng  deu  A dog.  Ein Hund.`"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from nmt.corpus.formats.headings import NO_TEXT, Layout, is_language
from nmt.corpus.formats.units import Request
from nmt.errors import ReadingError
from nmt.languages import fitting, language_of

_LABEL = re.compile(r"[A-Za-z][\w@-]{1,19}")
# The share of a column's cells that must be language codes, or ids, for the column to count as
# such. It is below 1 to tolerate an unknown code or a repeated header.
_MIN_SHARE = 0.9

Rows = Sequence[Sequence[str]]


def code_columns(rows: Rows, request: Request) -> list[int]:
    """Find the columns of language codes. `rows` have equal widths, and may start with a header."""
    body, wanted = rows[1:] or rows, [*filter(None, (request.source, request.target))]
    columns = []
    for index, column in enumerate(zip(*body, strict=True) if len(body[0]) > 2 else ()):
        labels = [cell for cell in map(str.strip, column) if _is_label(cell)]
        if len(labels) >= _MIN_SHARE * len(column) and any(
            is_language(label) or any(fitting(w, [label]) for w in wanted) for label in set(labels)
        ):
            columns.append(index)
    # Language labels repeat from row to row. If these do not, they are text to be translated, as in
    # a glossary of language names.
    counts = Counter(row[i].strip() for row in rows for i in columns)
    return columns if max(counts.values(), default=0) >= min(2, len(rows)) + len(rows) // 10 else []


def has_language_codes(cells: Sequence[str], columns: Sequence[int]) -> bool:
    """Whether a row has language codes in `columns`, and so is data rather than a header.

    Being a valid code is not enough, because a heading such as `src` is one too.
    """
    labels = [cell.strip() for i, cell in enumerate(cells) if i in columns]
    return all(map(_is_label, labels)) and any(map(is_language, labels))


def coded_layout(name: str, rows: Rows, codes: list[int], request: Request) -> Layout:
    """The layout of a table with two columns of language `codes` and two columns of text.

    The first code labels the first text, and the second code the second.
    """
    texts = [
        i for i, cells in enumerate(zip(*rows, strict=True)) if i not in codes and _is_text(cells)
    ]
    if len(texts) != 2:
        raise ReadingError(
            f"{name} has language codes in its columns {codes[0] + 1} and {codes[1] + 1}, and "
            f"{len(texts)} columns of text.",
            "Set `columns` to the numbers of the source column and the target column.",
        )
    layout = labelled(Layout(texts[0], (texts[1],)), codes, request)
    return replace(layout, exchange=(tuple(codes), tuple(texts)))


def labelled(layout: Layout, codes: list[int], request: Request) -> Layout:
    """Restrict `layout` to the rows whose two `codes` columns hold the requested languages."""
    if layout.source is None or len(layout.targets) != 1 or len(codes) != 2:
        return layout
    in_order = codes if layout.source < layout.targets[0] else codes[::-1]
    languages = zip(in_order, (request.source, request.target), strict=True)
    return replace(
        layout,
        targets=layout.targets if request.target else (),
        languages=tuple((column, language) for column, language in languages if language),
    )


def is_one_name(cells: Sequence[str]) -> bool:
    """Whether a column has the same word in each row, such as the name of the corpus."""
    return len(cells) > 2 and len(set(cells)) == 1 and bool(_LABEL.fullmatch(cells[0]))


def _is_text(cells: Sequence[str]) -> bool:
    filled = [cell for cell in map(str.strip, cells) if cell]
    ids = sum(cell.isascii() and bool(NO_TEXT.fullmatch(cell)) for cell in filled)
    return ids < _MIN_SHARE * len(filled) and not is_one_name(filled)


def _is_label(cell: str) -> bool:
    return bool(_LABEL.fullmatch(cell) and language_of(cell))
