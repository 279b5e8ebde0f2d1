"""The order of each pass over the pairs."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from nmt.data.binarized import Sentences
from nmt.data.mixture import Mixture
from nmt.data.pairs import Indices, Pairs

WINDOW = 1 << 18  # pairs that are sorted by length together
_EASIEST = 200


class Order:
    """Shuffled."""

    def windows(self, pairs: Pairs, mixture: Mixture, number: int, rng: Generator) -> list[Indices]:
        members = self.members(pairs, mixture.shuffled(rng), number)
        return np.array_split(members, -(-len(members) // WINDOW))

    def members(self, pairs: Pairs, shuffled: Indices, number: int) -> Indices:
        """The pairs of this pass, in order."""
        return shuffled

    def shuffles(self, number: int) -> bool:
        """Whether this pass's windows are sorted by length, and their updates then shuffled."""
        return True


class AsWritten(Order):
    def members(self, pairs: Pairs, shuffled: Indices, number: int) -> Indices:
        return np.sort(shuffled)

    def shuffles(self, number: int) -> bool:
        return False


@dataclass(frozen=True)
class ShortestFirst(Order):
    epochs: int

    def members(self, pairs: Pairs, shuffled: Indices, number: int) -> Indices:
        return shuffled if self.shuffles(number) else pairs.by_length(shuffled)

    def shuffles(self, number: int) -> bool:
        return number >= self.epochs


class EasiestFirst(Order):
    """Each pass has twice as many of the easiest pairs as the one before."""

    def __init__(self) -> None:
        self._complexities = lru_cache(1)(complexities)

    def members(self, pairs: Pairs, shuffled: Indices, number: int) -> Indices:
        count = _EASIEST << min(number, 40)
        if count >= len(shuffled):
            return shuffled
        easiest = np.argsort(self._complexities(pairs)[shuffled], kind="stable")[:count]
        return shuffled[np.sort(easiest)]


def complexities(pairs: Pairs) -> NDArray[np.float64]:
    """|s| × ln(1 + the frequency rank of its rarest token), summed over both sides."""
    sides = ([getattr(corpus, side) for corpus in pairs.corpora] for side in ("source", "target"))
    return np.add(*map(_of_side, sides))


def _of_side(parts: list[Sentences]) -> NDArray[np.float64]:
    size = 1 + max(int(part.ids.max(initial=0)) for part in parts)
    blocks = (
        block for part in parts for block in np.array_split(part.ids, 1 + len(part.ids) // 10**7)
    )
    counts = np.sum([np.bincount(block, minlength=size) for block in blocks], axis=0)
    ranks = np.empty(size, np.uint32)  # from 1. Ids follow the order of merges, not of frequency
    ranks[np.argsort(-counts, kind="stable")] = np.arange(1, size + 1)
    rarest = (
        np.maximum.reduceat(np.append(ranks[p.ids], np.uint32(0)), p.offsets[:-1]) for p in parts
    )
    return np.concatenate([p.lengths() * np.log1p(r) for p, r in zip(parts, rarest, strict=True)])
