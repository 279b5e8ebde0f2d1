"""The endless, seeded order in which training sees its data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import Any, Protocol

import numpy as np

from nmt.data.batch import Example
from nmt.data.mixture import Mixture
from nmt.data.orders import Order
from nmt.data.pairs import Indices, Pairs


class Stream(Protocol):
    """Stays on one update's data until it is told to advance, so a failed update can be redone.

    The order never depends on the number of workers.
    """

    @property
    def seen(self) -> int:
        """Pairs before this update."""

    @property
    def epochs(self) -> float:
        """Passes over the data so far."""

    @property
    def tokens(self) -> int:
        """Target tokens in this update, over all workers, as they are before any change."""

    @property
    def sentences(self) -> int:
        """Pairs in this update, over all workers."""

    def examples(self, rank: int, workers: int) -> list[Example]:
        """One worker's share of this update, which may be nothing."""

    def advance(self) -> None: ...

    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: dict[str, Any]) -> None: ...


@dataclass(frozen=True)
class BatchLimits:
    """The most that an update holds, unless one pair is more."""

    tokens: int | None = None
    sentences: int | None = None


class PairStream:
    """Cuts each pass over the pairs into windows, and each window into updates."""

    def __init__(
        self,
        pairs: Pairs,
        mixture: Mixture,
        caps: BatchLimits,
        seed: int,
        order: Order | None = None,
    ) -> None:
        self._pairs, self._mixture, self._caps, self._seed = pairs, mixture, caps, seed
        self._order = order or Order()
        self._pass = self._window = self._update = self.seen = 0
        self._windows = lru_cache(1)(self._cut_pass)
        self._updates = lru_cache(1)(self._cut_window)

    @property
    def epochs(self) -> float:
        return self.seen / len(self._mixture)

    @property
    def tokens(self) -> int:
        return int(self._pairs.target_lengths[self._current].sum())

    @property
    def sentences(self) -> int:
        return len(self._current)

    def examples(self, rank: int, workers: int) -> list[Example]:
        return self._pairs.examples(self._current[rank::workers])

    def advance(self) -> None:
        self.seen += len(self._current)
        self._update += 1
        if self._update == len(self._updates(self._pass, self._window)):
            self._window, self._update = self._window + 1, 0
            if self._window == len(self._windows(self._pass)):
                self._pass, self._window = self._pass + 1, 0

    def state_dict(self) -> dict[str, Any]:
        return {"position": [self._pass, self._window, self._update, self.seen]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._pass, self._window, self._update, self.seen = state["position"]

    @property
    def _current(self) -> Indices:
        return self._updates(self._pass, self._window)[self._update]

    def _cut_pass(self, number: int) -> list[Indices]:
        rng = np.random.default_rng([self._seed, number])
        return self._order.windows(self._pairs, self._mixture, number, rng)

    def _cut_window(self, number: int, window: int) -> list[Indices]:
        indices, shuffles = self._windows(number)[window], self._order.shuffles(number)
        if shuffles:
            indices = self._pairs.by_length(indices)
        before = np.concatenate([[0], np.cumsum(self._pairs.target_lengths[indices])])
        tokens, sentences = self._caps.tokens or before[-1], self._caps.sentences or len(indices)
        updates, start = [], 0
        while start < len(indices):
            fits = int(np.searchsorted(before, before[start] + tokens, "right")) - 1
            end = max(min(fits, start + sentences), start + 1)
            updates.append(indices[start:end])
            start = end
        order = np.random.default_rng([self._seed, number, window + 1]).permutation(len(updates))
        return [updates[i] for i in order] if shuffles else updates


class Changed:
    """Another stream, with its examples changed. A subclass says how, in `examples`."""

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
    """Each example is changed with a generator that is seeded by its place in the whole stream.

    So the change is new in each epoch, and the same whichever worker it falls to.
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
