"""Sets of pair numbers, stored as bitmaps so that a billion pairs fit in 140 MB."""

from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.integer]
Mask = NDArray[np.bool_]

BLOCK = 1 << 16  # pairs that are processed at a time; a multiple of _GROUP
_WORD, _GROUP = 16, 256  # bits
_ONES = np.array([word.bit_count() for word in range(1 << _WORD)], np.uint8)
"""The number of set bits in each possible 16-bit word."""
_in_use: "WeakValueDictionary[tuple[range, bytes], Subset]" = WeakValueDictionary()


def blocks(rows: range) -> Iterator[range]:
    """Split `rows` into ranges of at most `BLOCK`, so that temporary arrays stay small."""
    return (rows[first : first + BLOCK] for first in range(0, len(rows), BLOCK))


class Subset:
    """The numbers in `rows` for which `keep` is true, or all of them if `keep` is None.

    `keep` is called with one block of rows at a time. Besides the bitmap, the set stores the number
    of members before every 256th row, so that `at` finds the n-th member without a scan.
    """

    def __init__(self, rows: range, keep: Callable[[range], Mask] | None = None) -> None:
        self.rows = rows
        groups = np.zeros((-(-len(rows) // _GROUP), _GROUP // _WORD), "<u2")
        self._words = groups.reshape(-1)
        self._before = np.zeros(len(groups) + 1, np.min_scalar_type(len(rows)))
        for block in blocks(rows):
            first = block.start - rows.start
            bits = np.packbits(keep(block) if keep else np.ones(len(block), bool), None, "little")
            self._words.view(np.uint8)[first // 8 :][: len(bits)] = bits
            filled = slice(first // _GROUP, (first + BLOCK) // _GROUP)
            self._before[1:][filled] = _ONES.take(groups[filled]).sum(1)
        self._before.cumsum(dtype=self._before.dtype, out=self._before)

    def __len__(self) -> int:
        return int(self._before[-1])

    def shared(self) -> "Subset":
        """An equal set that already exists, or else this one, so that streams share one copy."""
        return _in_use.setdefault((self.rows, sha256(self._words.data).digest()), self)

    def mask(self, block: range) -> Mask:
        """For each row number in `block`, whether that row is in the subset.

        `block` must lie within `self.rows`, the range from which the subset is drawn.
        """
        byte, bit = divmod(block.start - self.rows.start, 8)
        bits = np.unpackbits(self._words.view(np.uint8)[byte:], None, bit + len(block), "little")
        return bits[bit:].view(bool)

    def numbers(self, within: range | None = None) -> Indices:
        """All members, or those within a range, as an ascending array."""
        rows = self.rows
        if within is not None:
            rows = range(max(rows.start, within.start), min(rows.stop, within.stop))
        dtype = np.uint32 if self.rows.stop <= 1 << 32 else np.int64
        found = ((np.flatnonzero(self.mask(b)) + b.start).astype(dtype) for b in blocks(rows))
        return np.concatenate([np.empty(0, dtype), *found])

    def values(self, measure: Callable[[range], NDArray[Any]]) -> Iterator[NDArray[Any]]:
        """Yield the members' values block by block. `measure` gives the values of a whole block."""
        return (measure(block)[self.mask(block)] for block in blocks(self.rows))

    def at(self, ranks: Indices) -> Indices:
        """The same as `numbers()[ranks]`, but without listing all members."""
        if len(self) == len(self.rows):
            return self.rows.start + ranks
        group = np.searchsorted(self._before, ranks.astype(self._before.dtype), "right") - 1
        to_skip, word = ranks - self._before[group].astype(int), group * (_GROUP // _WORD)
        for _ in range(_GROUP // _WORD - 1):  # walk to the word that holds the member
            ones = _ONES.take(self._words.take(word))
            is_later = to_skip >= ones
            to_skip -= ones * is_later
            word += is_later
        bits, bit = self._words.take(word), np.zeros_like(word)
        for half in (8, 4, 2, 1):  # and find its bit by bisection
            ones = _ONES.take(bits >> bit & (1 << half) - 1)
            is_later = to_skip >= ones
            to_skip -= ones * is_later
            bit += half * is_later
        return self.rows.start + word * _WORD + bit

    def where(self, keep: Callable[[range], Mask]) -> "Subset":
        """The members for which `keep` is also true."""
        return Subset(self.rows, lambda block: self.mask(block) & keep(block))

    def sample(self, size: int, rng: np.random.Generator) -> "Subset":
        """A sample of exactly `size` members, each equally likely. It is stratified by block."""
        if size >= len(self):
            return self
        rounding = int(rng.integers(len(self)))

        def chosen(block: range) -> Mask:
            members = np.flatnonzero(self.mask(block))
            before = int(self._before[(block.start - self.rows.start) // _GROUP])
            start, stop = (
                (n * size + rounding) // len(self) for n in (before, before + len(members))
            )
            mask = np.zeros(len(block), bool)
            mask[rng.choice(members, stop - start, replace=False, shuffle=False)] = True
            return mask

        return Subset(self.rows, chosen)
