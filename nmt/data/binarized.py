"""Token ids on disk, memory-mapped so that workers share them."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nmt.storage import read_json, write_json

FORMAT = 1
SIDES = ("source", "target")


@dataclass(frozen=True)
class Sentences:
    ids: NDArray[np.unsignedinteger]  # [tokens], without EOS
    offsets: NDArray[np.int64]  # [sentences + 1]

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]]) -> "Sentences":
        ids = np.array([i for sentence in sentences for i in sentence], dtype=np.uint32)
        return cls(ids, np.cumsum([0, *map(len, sentences)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> NDArray[np.unsignedinteger]:
        return self.ids[self.offsets[index] : self.offsets[index + 1]]

    def lengths(self) -> NDArray[np.int32]:
        return np.diff(self.offsets).astype(np.int32)


def write_binarized(
    folder: Path, pairs: Iterable[tuple[list[int], list[int]]], vocabulary_size: int
) -> dict[str, int]:
    """Store (source, target) pairs as they stream by, and return their counts."""
    dtype = "<u2" if vocabulary_size <= 1 << 16 else "<u4"
    offsets = array("q", [0]), array("q", [0])
    with (folder / "source.ids").open("wb") as source, (folder / "target.ids").open("wb") as target:
        rest = iter(pairs)
        while block := list(islice(rest, 1000)):
            for sentences, file, ends in zip(
                zip(*block, strict=True), (source, target), offsets, strict=True
            ):
                file.write(np.fromiter(chain.from_iterable(sentences), dtype).tobytes())
                ends.extend(accumulate(map(len, sentences), initial=ends.pop()))
    counts = {"pairs": len(offsets[0]) - 1}
    for side, ends in zip(SIDES, offsets, strict=True):
        np.save(folder / f"{side}.offsets.npy", ends)
        counts[f"{side}_tokens"] = ends[-1]
    write_json(folder / "binarized.json", {"dtype": dtype, **counts}, FORMAT)
    return counts


def write_weights(folder: Path, weights: Iterable[float]) -> None:
    np.save(folder / "weights.npy", np.fromiter(weights, "<f4"))


def read_weights(folder: Path) -> NDArray[np.float32] | None:
    """One for each pair, if the corpus has them."""
    path = folder / "weights.npy"
    return np.load(path, mmap_mode="r") if path.exists() else None


def read_binarized(folder: Path) -> tuple[Sentences, Sentences]:
    """The source and the target sentences."""
    description = read_json(folder / "binarized.json", FORMAT)

    def read(side: str) -> Sentences:
        if not description[f"{side}_tokens"]:  # an empty file cannot be mapped
            return Sentences.of([[]] * description["pairs"])
        ids = np.memmap(folder / f"{side}.ids", description["dtype"], mode="r")
        offsets = np.load(folder / f"{side}.offsets.npy", mmap_mode="r")
        return Sentences(np.asarray(ids), np.asarray(offsets))  # plain views slice faster

    return read("source"), read("target")
