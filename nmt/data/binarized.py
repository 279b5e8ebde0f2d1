"""Binarized corpora: token ids on disk, memory-mapped so that workers share them.

Each side has an `.ids` file with its sentences end to end, and an `.offsets.npy` with the index at
which each sentence starts. `binarized.json` records the counts, from which the size of every file
is checked.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.lib.format import write_array_header_1_0
from numpy.typing import ArrayLike, NDArray

from nmt.direction import SIDES
from nmt.errors import UserError
from nmt.storage import read_json, write_json

FORMAT = 1
_DESCRIPTION, _WEIGHTS = "binarized.json", "weights.npy"
_NPY_HEADER = 128  # bytes, for a one-dimensional array of any length
_WRITTEN_AT_ONCE = 1000  # pairs

# Streams share one memory map of a file, since each map costs a file descriptor and page tables.
_mappings: WeakValueDictionary[tuple[Any, ...], NDArray[Any]] = WeakValueDictionary()


@dataclass(frozen=True)
class Sentences:
    """The sentences of one side of a corpus, as token ids."""

    ids: NDArray[np.unsignedinteger]  # [tokens], without EOS
    offsets: NDArray[np.int64]  # [sentences + 1]

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]]) -> "Sentences":
        ids = np.array([i for sentence in sentences for i in sentence], dtype=np.uint32)
        return cls(ids, np.cumsum([0, *map(len, sentences)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> NDArray[np.unsignedinteger]:
        return self.ids[self.offsets.item(index) : self.offsets.item(index + 1)]

    def lengths(self, rows: slice | NDArray[np.integer] = slice(None)) -> NDArray[np.int64]:
        return self.offsets[1:][rows] - self.offsets[:-1][rows]


def write_binarized(
    folder: Path, pairs: Iterable[tuple[list[int], list[int]]], vocabulary_size: int
) -> dict[str, int]:
    """Write (source, target) pairs without holding them in memory, and return their counts."""
    dtype = "<u2" if vocabulary_size <= 1 << 16 else "<u4"
    counts = {"pairs": 0, "source_tokens": 0, "target_tokens": 0}
    with ExitStack() as files:
        ids, add_offsets = {}, {}
        for side in SIDES:
            ids[side] = files.enter_context((folder / f"{side}.ids").open("wb"))
            add_offsets[side] = files.enter_context(_growing(folder / f"{side}.offsets.npy", "<i8"))
            add_offsets[side]([0])
        for block in _in_blocks(pairs):
            counts["pairs"] += len(block)
            for side, sentences in zip(SIDES, zip(*block, strict=True), strict=True):
                ids[side].write(np.fromiter(chain.from_iterable(sentences), dtype).tobytes())
                ends = counts[f"{side}_tokens"] + np.cumsum([*map(len, sentences)])
                add_offsets[side](ends)
                counts[f"{side}_tokens"] = int(ends[-1])
    write_json(folder / _DESCRIPTION, {"dtype": dtype, **counts}, FORMAT)
    return counts


def write_weights(folder: Path, weights: Iterable[float]) -> None:
    with _growing(folder / _WEIGHTS, "<f4") as add:
        for block in _in_blocks(weights):
            add(block)


def read_binarized(folder: Path) -> tuple[Sentences, Sentences]:
    """Open a binarized corpus. Return its source and its target sentences."""
    description = _read_description(folder)

    def read(side: str) -> Sentences:
        ids = _map(folder / f"{side}.ids", description["dtype"], description[f"{side}_tokens"])
        offsets_file = folder / f"{side}.offsets.npy"
        offsets = _map(offsets_file, "<i8", description["pairs"] + 1)
        if offsets[-1] != len(ids):
            raise _damaged(offsets_file, f"ends at token {offsets[-1]:,} of {len(ids):,}")
        return Sentences(ids, offsets)

    return read("source"), read("target")


def read_weights(folder: Path) -> NDArray[np.float32] | None:
    """The weight of each pair, if the corpus has weights."""
    path = folder / _WEIGHTS
    return _map(path, "<f4", _read_description(folder)["pairs"]) if path.exists() else None


def _in_blocks(items: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, _WRITTEN_AT_ONCE)), [])


@contextmanager
def _growing(path: Path, dtype: str) -> Iterator[Callable[[ArrayLike], object]]:
    """Yield a function that appends to a `.npy` file. The header is written last."""
    with path.open("wb") as file:
        file.seek(_NPY_HEADER)
        yield lambda values: file.write(np.asarray(values, dtype).tobytes())
        count = (file.tell() - _NPY_HEADER) // np.dtype(dtype).itemsize
        file.seek(0)
        write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": (count,)})


def _read_description(folder: Path) -> dict[str, Any]:
    if not (path := folder / _DESCRIPTION).exists():
        raise _damaged(path, "is missing")
    return read_json(path, FORMAT)


def _map(path: Path, dtype: str, count: int) -> NDArray[Any]:
    """Memory-map a file, after checking that it holds exactly `count` values."""
    if not path.exists():
        raise _damaged(path, "is missing")
    header = _NPY_HEADER if path.suffix == ".npy" else 0
    found, size = path.stat(), header + count * np.dtype(dtype).itemsize
    if found.st_size != size:
        raise _damaged(path, f"has {found.st_size:,} bytes, and should have {size:,}")
    if not count:  # an empty file cannot be mapped
        return np.empty(0, dtype)
    identity = path, found.st_ino, found.st_mtime_ns, dtype, count
    if (values := _mappings.get(identity)) is None:
        # A plain array view is faster to slice than a `memmap`.
        values = _mappings[identity] = np.asarray(np.memmap(path, dtype, "r", header))
    return values


def _damaged(path: Path, problem: str) -> UserError:
    return UserError(
        f"A binarized corpus is damaged: {path} {problem}. Delete its folder, and run the same "
        "command to rebuild it."
    )
