"""Streams: the endless, seeded sequence of updates in which training sees its data.

An update is the mini-batch of one training step, over all workers.
"""

import logging
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple, Protocol

import numpy as np

from nmt.data.batch import Example
from nmt.data.mixture import Mixture
from nmt.data.orders import Order
from nmt.data.pairs import Pairs, length_order
from nmt.data.passes.computed import ComputedPasses
from nmt.data.passes.interface import Windows
from nmt.data.passes.listed import ListedPasses
from nmt.data.subset import Indices

log = logging.getLogger(__name__)

LARGE = 1_000_000
"""A stream uses `ComputedPasses` if its corpora or its epoch have at least this many pairs."""


class Stream(Protocol):
    """The examples of one update after another. The order is the same for any number of workers.

    A stream stays on an update until `advance` is called, so that a failed update can be retried.
    """

    @property
    def seen(self) -> int:
        """The number of pairs in all updates before the current one."""

    @property
    def epochs(self) -> float:
        """The number of passes over the data so far, as a fraction."""

    @property
    def tokens(self) -> int:
        """The number of target tokens in this update, over all workers, before any augmentation."""

    @property
    def sentences(self) -> int:
        """The number of pairs in this update, over all workers."""

    def examples(self, rank: int, workers: int) -> list[Example]:
        """One worker's share of this update, which may be empty."""

    def advance(self) -> None: ...

    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: dict[str, Any]) -> None: ...


@dataclass(frozen=True)
class BatchLimits:
    """The most target tokens and pairs in an update. A pair over the limit gets its own update."""

    tokens: int | None = None
    sentences: int | None = None


class _Step(NamedTuple):
    pairs: Indices
    tokens: int


class PairStream:
    """A stream that cuts each pass over the pairs into windows, and each window into updates.

    A window is a run of consecutive pairs of a pass. In a shuffled pass it is sorted by length
    before it is cut, so that an update's pairs need little padding.

    The position is three counters: the pass, the window and the update. The pairs at a position
    follow from the seed, so a checkpoint needs to hold only the counters.
    """

    def __init__(
        self,
        pairs: Pairs,
        mixture: Mixture,
        limits: BatchLimits,
        seed: int,
        order: Order | None = None,
    ) -> None:
        self._pairs, self._limits, self._seed = pairs, limits, seed
        self._order, self._epoch_size = order or Order(), len(mixture)
        self._listed, self._computed = ListedPasses(pairs, mixture), ComputedPasses(pairs, mixture)
        self._is_listed = self._is_small = max(len(pairs), self._epoch_size) < LARGE
        self._pass = self._window = self._update = self.seen = 0
        self._windows = lru_cache(1)(self._cut_pass)
        self._updates = lru_cache(1)(self._cut_window)

    @property
    def epochs(self) -> float:
        return self.seen / self._epoch_size

    @property
    def tokens(self) -> int:
        return self._current.tokens

    @property
    def sentences(self) -> int:
        return len(self._current.pairs)

    def examples(self, rank: int, workers: int) -> list[Example]:
        return self._pairs.examples(self._current.pairs[rank::workers])

    def advance(self) -> None:
        self.seen += self.sentences
        self._update += 1
        if self._update == len(self._updates(self._pass, self._window)):
            self._window, self._update = self._window + 1, 0
            if self._window == len(self._windows(self._pass)):
                self._pass, self._window = self._pass + 1, 0
                self._windows.cache_clear()  # so that two passes are never in memory at once

    def state_dict(self) -> dict[str, Any]:
        return {
            "position": [self._pass, self._window, self._update, self.seen],
            "listed": self._is_listed,
            "epoch_size": self._epoch_size,
            "checksum": self._checksum() if self._window or self._update else None,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._pass, self._window, self._update, self.seen = state["position"]
        self._is_listed = state.get("listed", True)  # the first release had only listed passes
        self._windows.cache_clear()
        self._updates.cache_clear()
        if self._is_listed and not self._is_small:
            log.warning(
                "This run was started by an earlier version of nmt, and keeps the data order of "
                "that version. The order costs each worker 12 bytes or more of memory per pair. "
                "A new run would need less than 1 byte per pair."
            )

    def take_over(self, state: dict[str, Any], steps: int) -> bool:
        """Continue from `state`, which another training's stream saved after `steps` updates.

        Return whether this stream has the same batches at that position. If it does not, this
        stream must not be used any more. A position at the start of a pass is valid in any stream.
        `seen` starts again from 0.
        """
        number, window, update, seen = state["position"]
        if not (window or update):
            self._pass = number
            return True
        if state.get("epoch_size", self._epoch_size) != self._epoch_size:
            return False
        self.load_state_dict(state | {"position": [number, window, update, 0]})
        if window >= len(self._windows(number)) or update >= len(self._updates(number, window)):
            return False
        if "checksum" in state:
            return state["checksum"] == self._checksum()
        return self._pairs_in_latest(steps) == seen  # the first release saved no checksum

    @property
    def _current(self) -> _Step:
        return self._updates(self._pass, self._window)[self._update]

    def _cut_pass(self, number: int) -> Windows:
        passes = self._listed if self._is_listed else self._computed
        rng = np.random.default_rng([self._seed, number])
        return self._order.windows(passes, number, self._epoch_size, rng)

    def _cut_window(self, number: int, window: int) -> list[_Step]:
        pairs, shuffles = self._windows(number)[window](), self._order.shuffles(number)
        lengths = self._pairs.lengths(pairs)
        order = length_order(lengths) if shuffles else slice(None)
        pairs, tokens_before = pairs[order], np.append(0, lengths[1, order].cumsum())
        tokens = self._limits.tokens or tokens_before[-1]
        sentences = self._limits.sentences or len(pairs)
        updates, start = [], 0
        while start < len(pairs):
            fits = int(tokens_before.searchsorted(tokens_before[start] + tokens, "right")) - 1
            end = max(min(fits, start + sentences), start + 1)
            updates.append(_Step(pairs[start:end], int(tokens_before[end] - tokens_before[start])))
            start = end
        rng = np.random.default_rng([self._seed, number, window + 1])
        return [updates[i] for i in rng.permutation(len(updates))] if shuffles else updates

    def _checksum(self) -> int:
        """A checksum of the updates in the current window.

        It covers their order, pairs and sizes, so that `take_over` can tell whether another
        training's stream had the same batches.
        """
        checksum = 0
        for pairs, tokens in self._updates(self._pass, self._window):
            checksum = zlib.crc32(np.append(pairs, tokens).astype("<i8").tobytes(), checksum)
        return checksum

    def _pairs_in_latest(self, steps: int) -> int | None:
        """The number of pairs in the `steps` updates before this one.

        None if there are fewer updates.
        """
        number, window = self._pass, self._window
        earlier, total = self._updates(number, window)[: self._update], 0
        while len(earlier) < steps:
            steps, total = steps - len(earlier), total + sum(len(u.pairs) for u in earlier)
            if not (number or window):
                return None
            if not window:
                number, window = number - 1, len(self._windows(number - 1))
            window -= 1
            earlier = self._updates(number, window)
        return total + sum(len(u.pairs) for u in earlier[len(earlier) - steps :])


class Changed:
    """Base of the streams that wrap another and change its examples.

    Subclasses define `examples`.
    """

    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    seen = property(lambda self: self.stream.seen)
    epochs = property(lambda self: self.stream.epochs)
    tokens = property(lambda self: self.stream.tokens)
    sentences = property(lambda self: self.stream.sentences)

    def advance(self) -> None:
        self.stream.advance()

    def state_dict(self) -> dict[str, Any]:
        return self.stream.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.stream.load_state_dict(state)


class Transformed(Changed):
    """Wraps a stream, and applies `transform` to each example.

    The random generator passed to `transform` is seeded by the example's position in the whole
    stream. So the change differs in each epoch, but does not depend on which worker gets the
    example.
    """

    def __init__(
        self, stream: Stream, transform: Callable[[Example, Random], Example], seed: int
    ) -> None:
        super().__init__(stream)
        self._transform, self._seed = transform, seed

    def examples(self, rank: int, workers: int) -> list[Example]:
        places = range(self.seen + rank, self.seen + self.sentences, workers)
        seeded = (Random(self._seed << 64 | place) for place in places)
        return [*map(self._transform, self.stream.examples(rank, workers), seeded)]
