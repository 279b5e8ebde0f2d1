"""The format in which stages exchange a corpus: a folder with one text file per column."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from nmt.errors import UserError
from nmt.storage import read_json, write_json

FORMAT = 1
WEIGHT = "weight"

Row = tuple[str, ...]
"""The same sentence in each column: a source and its translations, or one monolingual line."""


class StoredCorpus:
    """A corpus on disk. `sides` names each column: `source`, `target` or `weight`.

    A set with several references has several `target` columns.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        description = read_json(folder / "corpus.json", FORMAT)
        self.sides: list[str] = description["sides"]
        self._rows: int = description["rows"]

    @classmethod
    def write(cls, folder: Path, sides: Sequence[str], rows: Iterable[Row]) -> "StoredCorpus":
        count = 0
        with ExitStack() as stack:
            files = [
                stack.enter_context(_path(folder, sides, i).open("w", encoding="utf-8"))
                for i in range(len(sides))
            ]
            rest = iter(rows)
            while block := list(islice(rest, 1000)):
                count += len(block)
                for file, lines in zip(files, zip(*block, strict=True), strict=True):
                    file.write("\n".join(lines) + "\n")
        write_json(folder / "corpus.json", {"sides": list(sides), "rows": count}, FORMAT)
        return cls(folder)

    def __len__(self) -> int:
        return self._rows

    def __iter__(self) -> Iterator[Row]:
        return zip(*map(self.column, range(len(self.sides))), strict=True)

    def shard(self, index: int, count: int) -> Iterator[Row]:
        """Yield the rows of shard `index`, of `count` contiguous shards of nearly equal size."""
        start, stop = (self._rows * i // count for i in (index, index + 1))
        return zip(*(self.column(i, start, stop) for i in range(len(self.sides))), strict=True)

    def column(self, index: int, start: int = 0, stop: int | None = None) -> Iterator[str]:
        path, count, line = _path(self._folder, self.sides, index), 0, "\n"
        with path.open(encoding="utf-8", newline="\n") as file:
            for line in islice(file, start, stop):
                count += 1
                yield line[:-1]
        if count < len(range(self._rows)[start:stop]) or not line.endswith("\n"):
            raise UserError(
                f"{path} is cut short: it should have {self._rows:,} lines. Delete the folder "
                f"{self._folder}, and run the same command to make it again."
            )


def _path(folder: Path, sides: Sequence[str], index: int) -> Path:
    earlier = sides[:index].count(sides[index])
    return folder / f"{sides[index]}{earlier + 1 if earlier else ''}.txt"


def example_line(row: Iterable[str]) -> str:
    """Format a row for a log, with each side quoted and shortened. `nmt.report` parses this."""
    return " → ".join(f"{text!r:.200}" for text in row)
