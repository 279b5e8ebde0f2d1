"""The endless, seeded order in which training sees its data."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from random import Random
from typing import Any, Protocol

import numpy as np

from nmt.data.batch import Batch, Example, batches
from nmt.data.mixture import Mixture
from nmt.data.pairs import Indices, Pairs

WINDOW = 1 << 18  # pairs that are sorted by length together

Transform = Callable[[Example, Random], Example]


class Stream(Protocol):
    """Stays on one update's data until it is told to advance, so a failed update can be redone.

    The order never depends on the number of workers.
    """

    @property
    def epochs(self) -> float:
        """Passes over the data so far."""

    @property
    def tokens(self) -> int:
        """Target tokens in this update, over all workers, as they are before any transform."""

    def batches(self, rank: int, workers: int, max_tokens: int) -> Iterator[Batch]:
        """One worker's share of this update, which may be nothing."""

    def advance(self) -> None: ...

    def state_dict(self) -> dict[str, Any]: ...

    def load_state_dict(self, state: dict[str, Any]) -> None: ...


class ShuffledStream:
    """Shuffles the pairs, sorts each window by length, cuts it into updates and shuffles those."""

    def __init__(
        self,
        pairs: Pairs,
        mixture: Mixture,
        batch_tokens: int,
        seed: int,
        transform: Transform | None = None,
    ) -> None:
        self._pairs, self._mixture, self._transform = pairs, mixture, transform
        self._batch_tokens, self._seed = batch_tokens, seed
        self._epoch = self._window = self._update = self._seen = 0
        self._windows = lru_cache(1)(self._shuffle_epoch)
        self._updates = lru_cache(1)(self._cut_window)

    @property
    def epochs(self) -> float:
        return self._seen / len(self._mixture)

    @property
    def tokens(self) -> int:
        return int(self._pairs.target_lengths[self._current].sum())

    def batches(self, rank: int, workers: int, max_tokens: int) -> Iterator[Batch]:
        examples = self._pairs.examples(self._current[rank::workers])
        if transform := self._transform:
            # Seeded by its place in the whole stream, whichever worker it falls to.
            places = range(self._seen + rank, self._seen + len(self._current), workers)
            seeded = (Random(self._seed << 64 | place) for place in places)
            examples = [*map(transform, examples, seeded)]
        return batches(examples, max_tokens)

    def advance(self) -> None:
        self._seen += len(self._current)
        self._update += 1
        if self._update == len(self._updates(self._epoch, self._window)):
            self._window, self._update = self._window + 1, 0
            if self._window == len(self._windows(self._epoch)):
                self._epoch, self._window = self._epoch + 1, 0

    def state_dict(self) -> dict[str, Any]:
        return {"position": [self._epoch, self._window, self._update, self._seen]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._epoch, self._window, self._update, self._seen = state["position"]

    @property
    def _current(self) -> Indices:
        return self._updates(self._epoch, self._window)[self._update]

    def _shuffle_epoch(self, epoch: int) -> list[Indices]:
        order = self._mixture.shuffled(np.random.default_rng([self._seed, epoch]))
        return np.array_split(order, -(-len(order) // WINDOW))

    def _cut_window(self, epoch: int, window: int) -> list[Indices]:
        indices = self._pairs.by_length(self._windows(epoch)[window])
        before = np.concatenate([[0], np.cumsum(self._pairs.target_lengths[indices])])
        updates, start = [], 0
        while start < len(indices):
            fits = int(np.searchsorted(before, before[start] + self._batch_tokens, "right")) - 1
            end = max(fits, start + 1)
            updates.append(indices[start:end])
            start = end
        order = np.random.default_rng([self._seed, epoch, window + 1]).permutation(len(updates))
        return [updates[i] for i in order]
