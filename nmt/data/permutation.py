"""A random permutation that is computed on demand, instead of being stored."""

import math

import numpy as np

from nmt.data.subset import Indices

_ROUNDS = 6  # four are enough in theory (Luby and Rackoff 1988), for large sizes


class Permutation:
    """A permutation of `range(size)`, which takes memory in proportion to √size.

    It is a Feistel network. A number is split into a row and a column of a square, and each round
    shifts one of the two by a random amount that depends on the other. Each round is invertible, so
    no two numbers collide. The square is slightly larger than `size`, and a number that lands
    outside the range goes through the network again (cycle walking).
    """

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self._size, self._side = size, math.isqrt(size) + 1
        self._shifts = rng.integers(self._side, size=(_ROUNDS, self._side))

    def __getitem__(self, places: Indices) -> Indices:
        numbers = self._scramble(places)
        outside = np.flatnonzero(numbers >= self._size)
        while len(outside):
            numbers[outside] = self._scramble(numbers[outside])
            outside = outside[numbers[outside] >= self._size]
        return numbers

    def _scramble(self, numbers: Indices) -> Indices:
        row, column = np.divmod(numbers, self._side)
        for shifts in self._shifts:
            shifted = row + shifts.take(column)
            row, column = column, shifted - self._side * (shifted >= self._side)
        return row * self._side + column
