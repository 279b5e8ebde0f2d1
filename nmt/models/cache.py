"""The keys and values of the positions that a search has decoded so far.

R counts the hypotheses of all sentences, L the layers, H the heads, and d is the size of each.
"""

import math

import torch
from torch import Tensor

from nmt.models.attention_kernels import Padded


class Cache:
    """One preallocated tensor for all layers, so that a step allocates nothing.

    Reordering the hypotheses is one copy into a spare tensor, after which the two change roles.
    """

    def __init__(self, shape: tuple[int, int, int, int], capacity: int, like: Tensor) -> None:
        """`shape` is L, R, H and d. The room for `capacity` positions doubles when full."""
        layers, *rest = shape
        self.length = 0
        self._entries = like.new_empty(capacity, layers, 2, *rest)  # [capacity, L, 2, R, H, d]
        self._spare = like.new_empty(self._entries.shape)

    def attend(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Add the newest position's keys and values [B, K, H, d], and attend to all so far."""
        entries = self._entries[: self.length + 1, layer]  # [t, 2, R, H, d]
        entries[-1, 0], entries[-1, 1] = keys.flatten(0, 1), values.flatten(0, 1)
        mixed = Padded()(queries.flatten(0, 1)[:, None], *entries.permute(1, 2, 0, 3, 4))
        return mixed.view(queries.shape)

    def advance(self) -> None:
        """Move on to the next position, once every layer has attended."""
        self.length += 1
        if self.length == len(self._entries):
            full = self._entries
            self._entries = full.new_empty(2 * self.length, *full.shape[1:])
            self._entries[: self.length] = full
            self._spare = full.new_empty(self._entries.shape)

    def select(self, rows: Tensor) -> None:
        """Keep the hypotheses `rows` [R'], in that order. R' is at most R."""
        shape = (*self._entries.shape[:3], len(rows), *self._entries.shape[4:])
        chosen = self._spare.flatten()[: math.prod(shape)].view(shape)
        torch.index_select(self._entries[: self.length], 3, rows, out=chosen[: self.length])
        self._entries, self._spare = chosen, self._entries
