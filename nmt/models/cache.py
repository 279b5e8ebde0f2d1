"""The keys and values of the positions that a search has decoded so far.

R counts the hypotheses of all sentences, L the layers, H the heads, and d is the size of each.
"""

import torch
from torch import Tensor

from nmt.models.attention_kernels import Padded


class Cache:
    """One preallocated tensor [R, H, capacity, L, 2, d] for the keys and values of all layers.

    All that a head has seen so far lies in one stretch. So reordering the hypotheses is a single
    copy of such stretches into a spare tensor, after which the two tensors change roles.
    """

    def __init__(self, shape: tuple[int, int, int, int], capacity: int, like: Tensor) -> None:
        """`shape` is R, H, L and d. The room for `capacity` positions doubles when full."""
        rows, heads, layers, size = shape
        self.length = 0
        self._entries = like.new_empty(rows, heads, capacity, layers, 2, size)
        self._spare = torch.empty_like(self._entries)
        self._heads = torch.arange(heads, device=like.device)

    def attend(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Add the newest position's keys and values [B, K, H, d], and attend to all so far."""
        seen = self._entries[:, :, : self.length + 1, layer].transpose(1, 2)  # [R, t, H, 2, d]
        seen[:, -1, :, 0], seen[:, -1, :, 1] = keys.flatten(0, 1), values.flatten(0, 1)
        return Padded()(queries.flatten(0, 1)[:, None], *seen.unbind(3)).view(queries.shape)

    def advance(self) -> None:
        """Move on to the next position, once every layer has attended."""
        self.length += 1
        if self.length == self._entries.size(2):
            self._entries = torch.cat([self._entries, self._spare[: len(self._entries)]], dim=2)
            self._spare = torch.empty_like(self._entries)

    def select(self, rows: Tensor) -> None:
        """Keep the hypotheses `rows` [R'], in that order. R' is at most R."""
        chosen = self._spare[: len(rows)]
        old, new = (
            x[:, :, : self.length].flatten(2).flatten(0, 1) for x in (self._entries, chosen)
        )
        heads = (rows[:, None] * len(self._heads) + self._heads).flatten()
        torch.index_select(old, 0, heads, out=new)
        self._entries, self._spare = chosen, self._entries
