"""Several binarized corpora, viewed as one numbered sequence of pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmt.data.batch import Example
from nmt.data.binarized import Sentences
from nmt.data.subset import Indices, Mask, Subset


@dataclass(frozen=True)
class BinarizedCorpus:
    """A corpus, or one shard of it, in the direction in which it is trained."""

    source: Sentences
    target: Sentences
    weight: float = 1.0
    tags: tuple[int, ...] = ()
    """The ids of the tags that are put before each source."""
    weights: NDArray[np.float32] | None = None
    """The weight of each pair, which multiplies that of the corpus."""
    right_to_left: bool = False
    """Whether targets are reversed."""

    def example(self, row: int) -> Example:
        source = np.concatenate((self.tags, self.source[row])) if self.tags else self.source[row]
        weight = self.weight * (1.0 if self.weights is None else self.weights.item(row))
        target = self.target[row]
        return Example(source, target[::-1] if self.right_to_left else target, weight)


class Pairs:
    """Numbers the pairs of several corpora consecutively from 0, with no memory cost per pair.

    Lengths are read from the corpora's offsets, for a range of numbers or for an array of them.
    """

    def __init__(self, corpora: Sequence[BinarizedCorpus]) -> None:
        self.corpora = corpora
        self._starts = np.cumsum([0, *(len(corpus.source) for corpus in corpora)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def locate(self, numbers: range | Indices) -> Iterator[tuple[BinarizedCorpus, Any, Any]]:
        """Find the pairs with these `numbers` in the corpora.

        For each corpus that has any, yield the corpus, their positions in `numbers`, and their rows
        in that corpus. Positions and rows are slices if `numbers` is a range, or else arrays.
        """
        if not isinstance(numbers, range):
            for owner, places, rows in group_by_owner(self._starts, numbers):
                yield self.corpora[owner], places, rows
            return
        first, last = np.searchsorted(self._starts, [numbers.start, numbers.stop - 1], "right") - 1
        for owner in range(first, last + 1):
            origin, end = self._starts[owner : owner + 2].tolist()
            start, stop = max(origin, numbers.start), min(end, numbers.stop)
            span = slice(start - numbers.start, stop - numbers.start)
            yield self.corpora[owner], span, slice(start - origin, stop - origin)

    def lengths(self, numbers: range | Indices) -> NDArray[np.int32]:
        """The source and target lengths [2, n] as the model sees them: with tags and EOS."""
        lengths = np.empty((2, len(numbers)), np.int32)
        for corpus, places, rows in self.locate(numbers):
            lengths[0, places] = corpus.source.lengths(rows) + (1 + len(corpus.tags))
            lengths[1, places] = corpus.target.lengths(rows) + 1
        return lengths

    def fitting(self, max_length: int, rows: range | None = None) -> Subset:
        """The pairs with at most `max_length` subwords on each side, among `rows` if given."""

        def fits(block: range) -> Mask:
            sides = ((c.source.lengths(r), c.target.lengths(r)) for c, _, r in self.locate(block))
            return np.concatenate([np.maximum(*lengths) <= max_length for lengths in sides])

        return Subset(range(len(self)) if rows is None else rows, fits).shared()

    def target_tokens(self, members: Subset) -> int:
        """The sum of these pairs' target lengths, with EOS."""
        return sum(int(some.sum()) for some in members.values(lambda b: self.lengths(b)[1]))

    def by_length(self, numbers: Indices) -> Indices:
        return numbers[length_order(self.lengths(numbers))]

    def examples(self, numbers: Indices) -> list[Example]:
        owners = np.searchsorted(self._starts, numbers, side="right") - 1
        found = zip(owners.tolist(), (numbers - self._starts[owners]).tolist(), strict=True)
        return [self.corpora[owner].example(row) for owner, row in found]


def length_order(lengths: NDArray[np.int32]) -> Indices:
    """The stable sort order that minimises padding, for source and target lengths [2, n]."""
    # A narrower integer type sorts faster.
    source, target = lengths.astype(np.min_scalar_type(-1 - lengths.max(initial=0)))
    longer = np.maximum(source, target)
    # Pairs are sorted by their longer side, and then by the difference between the sides. The
    # difference ascends for odd lengths and descends for even ones, so a batch that spans two
    # lengths still has similar pairs.
    return np.lexsort((np.where(longer & 1, target - source, source - target), longer))


def group_by_owner(starts: Indices, numbers: Indices) -> Iterator[tuple[int, Indices, Indices]]:
    """Group numbers by which of the consecutive ranges that begin at `starts` they fall in.

    For each range that has any, yield its index, their positions in `numbers`, and their offsets
    from the range's start.
    """
    owners = np.searchsorted(starts, numbers, "right") - 1
    order = np.argsort(owners.astype(np.min_scalar_type(len(starts))), kind="stable")
    for owner, places in enumerate(np.split(order, np.bincount(owners).cumsum())):
        if len(places):
            yield owner, places, numbers[places] - starts[owner]
