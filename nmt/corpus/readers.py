"""Formats of users' corpora, behind one interface."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Protocol

from nmt.corpus.lines import read_lines
from nmt.errors import UserError

Row = tuple[str, ...]
"""The same sentence in each column: a source and its translations, or one monolingual line."""


class Reader(Protocol):
    def __iter__(self) -> Iterator[Row]:
        """Stream rows with normalised white space. Raise `UserError` where a file is faulty."""


class AlignedText:
    """Text files whose lines correspond, a column for each file."""

    def __init__(self, paths: Sequence[Path], names: Sequence[str] | None = None) -> None:
        self._paths = paths
        self._names = names or [str(path) for path in paths]

    def __iter__(self) -> Iterator[Row]:
        columns = [*map(read_lines, self._paths, self._names)]
        for rows, row in enumerate(zip_longest(*columns)):
            if None in row:
                counts = [
                    f"{name} has {rows + (line is not None) + sum(1 for _ in rest)}"
                    for name, line, rest in zip(self._names, row, columns, strict=True)
                ]
                raise UserError(
                    f"These files must have the same number of lines, but {' and '.join(counts)}. "
                    "Look for a missing line, a blank last one, or a line break in a sentence."
                )
            yield row
