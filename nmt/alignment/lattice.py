"""Dynamic programming for aligning two sequences, in time and memory proportional to a band.

The node (i, j) is the state after i source items and j target items. A move of the shape (a, b)
links the next a source items with the next b target items. A path leads from (0, 0) to the last
node, and its score is the sum of its moves' scores.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Scores = NDArray[np.float64]
Shape = tuple[int, int]

SKIPS: list[Shape] = [(0, 1), (1, 0)]
"""The moves that leave one item unaligned. Every list of shapes must start with these."""


class Band:
    """The nodes that a path may visit: in row i, those with `first[i] <= j <= last[i]`.

    Neither limit falls from one row to the next. The nodes are numbered row by row.
    """

    def __init__(self, first: Indices, last: Indices) -> None:
        self.first, self.last = first, last
        self.starts = np.concatenate([[0], np.cumsum(last - first + 1)])
        self.size = int(self.starts[-1])
        self.i = np.repeat(np.arange(len(first)), last - first + 1)
        self.j = np.arange(self.size) - self.starts[self.i] + first[self.i]

    @classmethod
    def whole(cls, sources: int, targets: int) -> "Band":
        return cls(np.zeros(sources + 1, np.int64), np.full(sources + 1, targets))

    @classmethod
    def around(cls, i: Indices, j: Indices, radius: int) -> "Band":
        """The nodes within `radius` of the path that visits the nodes (i, j) in order."""
        rows = np.arange(i[-1] + 1)
        before = np.maximum(np.searchsorted(i, rows - radius, "left") - 1, 0)
        after = np.minimum(np.searchsorted(i, rows + radius, "right"), len(i) - 1)
        return cls(np.maximum(j[before] - radius, 0), np.minimum(j[after] + radius, j[-1]))

    def transposed(self) -> "Band":
        """The same nodes, with the target's items as rows."""
        columns = np.arange(self.last[-1] + 1)
        first = np.searchsorted(self.last, columns, "left")
        return Band(first, np.searchsorted(self.first, columns, "right") - 1)

    def number(self, i: Indices, j: Indices) -> Indices:
        """The numbers of these nodes. A node outside the band has the number `size`."""
        row = np.clip(i, 0, len(self.first) - 1)
        is_inside = (row == i) & (self.first[row] <= j) & (j <= self.last[row])
        return np.where(is_inside, self.starts[row] + j - self.first[row], self.size)


class Lattice:
    """The graph of all moves within a band.

    Its methods take `scores` [nodes, shapes], with each move's score at the node where it ends.
    """

    def __init__(self, band: Band, shapes: Sequence[Shape]) -> None:
        self._band = band
        self._before = np.stack([band.number(band.i - a, band.j - b) for a, b in shapes], 1)
        self._after = np.stack([band.number(band.i + a, band.j + b) for a, b in shapes], 1)

    def best_path(self, scores: Scores) -> list[tuple[int, int]]:
        """The Viterbi path. Each move is the node at which it ends, and the index of its shape."""
        best, _ = _forward_pass(self._band.starts, self._before, scores, 0, np.maximum)
        node, moves = self._band.size - 1, []
        while node:
            shape = int(np.argmax(best[self._before[node]] + scores[node]))
            moves.append((node, shape))
            node = int(self._before[node, shape])
        return moves[::-1]

    def posteriors(self, scores: Scores, gap: float) -> Scores:
        """The probability [nodes, shapes] of each move, by the forward-backward algorithm.

        A path's weight is exp(its score). `gap` is a gap-opening score, added once for each run of
        skips, so that one long gap beats many short ones.
        """
        starts, size, skips = self._band.starts, self._band.size, slice(len(SKIPS))
        forward, forward_in_gap = _forward_pass(starts, self._before, scores, gap, np.logaddexp)
        # The backward pass is the forward pass of the lattice in reverse.
        leaving = np.take_along_axis(scores, np.minimum(self._after, size - 1), 0)[::-1]
        after = np.where(self._after < size, size - 1 - self._after, size)[::-1]
        backward, backward_in_gap = (
            totals[-2::-1, None]
            for totals in _forward_pass(size - starts[::-1], after, leaving, gap, np.logaddexp)
        )
        around = forward[self._before] + backward
        around[:, skips] = forward_in_gap[self._before[:, skips]] + backward_in_gap - gap
        return np.exp(around + scores - forward[size - 1])


def _forward_pass(
    starts: Indices, before: Indices, scores: Scores, gap: float, combine: np.ufunc
) -> tuple[Scores, Scores]:
    """Combine the scores of all paths to each node: by maximum, or by log-sum-exp.

    Return two arrays [nodes + 1]. The first has those totals. The second has the totals to use if
    the next move is a skip: it adds `gap` to each path that does not already end in a skip. The
    last entry of both is minus infinity, and stands for nodes outside the band.
    """
    totals, in_gap = np.full((2, len(scores) + 1), -np.inf)
    for start, stop in pairwise(starts.tolist()):
        row = slice(start, stop)
        linked = combine.reduce(totals[before[row, 2:]] + scores[row, 2:], axis=1)
        if not start:
            linked[0] = 0
        from_above = in_gap[before[row, 1]] + scores[row, 1]
        # Skipping a target stays in the row, so those moves are a running sum along it.
        skipped = np.cumsum(scores[row, 0])
        in_gap[row] = combine.accumulate(combine(linked + gap, from_above) - skipped) + skipped
        totals[row] = combine(combine(linked, from_above), in_gap[before[row, 0]] + scores[row, 0])
    return totals, in_gap
