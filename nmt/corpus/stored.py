"""A corpus as stages pass it on: a folder with a checked text file for each column."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from nmt.corpus.readers import Row
from nmt.storage import read_json, write_json

FORMAT = 1


class StoredCorpus:
    """Each column belongs to a side, `source` or `target`. References are further targets."""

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
            for row in rows:
                count += 1
                for file, line in zip(files, row, strict=True):
                    file.write(f"{line}\n")
        write_json(folder / "corpus.json", {"sides": list(sides), "rows": count}, FORMAT)
        return cls(folder)

    def __len__(self) -> int:
        return self._rows

    def __iter__(self) -> Iterator[Row]:
        return zip(*map(self.column, range(len(self.sides))), strict=True)

    def column(self, index: int) -> Iterator[str]:
        with _path(self._folder, self.sides, index).open(encoding="utf-8", newline="\n") as file:
            for line in file:
                yield line[:-1]

    def sources(self, reverse: bool) -> list[str]:
        """What a model translates: in reverse, the first reference."""
        return list(self.column(int(reverse)))

    def references(self, reverse: bool) -> list[list[str]]:
        """What its output is compared with: a list of lines for each reference."""
        return [list(self.column(i)) for i in ([0] if reverse else range(1, len(self.sides)))]


def _path(folder: Path, sides: Sequence[str], index: int) -> Path:
    earlier = sides[:index].count(sides[index])
    return folder / f"{sides[index]}{earlier + 1 if earlier else ''}.txt"
