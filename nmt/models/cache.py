"""The keys and values of the positions that a search has decoded so far.

B counts sentences, K their hypotheses, R = B × K, L the layers, H the heads, and d is the size of
each.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from torch.nn.functional import pad

from nmt.models.attention_kernels import Padded


class Cache(ABC):
    length = 0
    """The number of positions in the cache."""

    def attend(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Add the newest position's keys and values [B, K, H, d], and attend to all so far."""
        seen = self._extend(layer, torch.stack([keys, values]).flatten(1, 2)).transpose(2, 3)
        return Padded()(queries.flatten(0, 1)[:, None], *seen.unbind()).view(queries.shape)

    def advance(self) -> None:
        """Move on to the next position, once every layer has attended."""
        self.length += 1

    @abstractmethod
    def select(self, rows: Tensor) -> None:
        """Keep the hypotheses `rows` [R'], in that order. R' is at most R."""

    @abstractmethod
    def _extend(self, layer: int, newest: Tensor) -> Tensor:
        """Add `newest` [2, R, H, d], and return all the layer's positions [2, R, H, t, d]."""


def new_cache(shape: tuple[int, int, int, int], capacity: int, like: Tensor) -> Cache:
    """An empty cache of `shape` (L, R, H, d), with the dtype and the device of `like`.

    `capacity` is the number of positions to preallocate. The cache grows beyond it if needed.
    """
    layers, rows, heads, size = shape
    if like.is_cpu or torch.is_grad_enabled():
        return _Growing([like.new_empty(2, rows, heads, 0, size)] * layers)
    return _Preallocated([like.new_empty(2, rows, heads, capacity, size) for _ in range(layers)])


class _Growing(Cache):
    """A cache that concatenates into new tensors at each step, so gradients can pass through it.

    On a CPU it is also a tenth faster than `_Preallocated`, since the memory that it reuses is
    still in the processor's cache.
    """

    def __init__(self, layers: list[Tensor]) -> None:
        self._layers = layers

    def select(self, rows: Tensor) -> None:
        self._layers = [entries.index_select(1, rows) for entries in self._layers]

    def _extend(self, layer: int, newest: Tensor) -> Tensor:
        self._layers[layer] = torch.cat([self._layers[layer], newest[..., None, :]], dim=3)
        return self._layers[layer]


class _Preallocated(Cache):
    """Writes into a tensor [2, R, H, capacity, d] for each layer. The capacity doubles when full.

    Reordering the hypotheses copies a layer's tensor into a spare one, and the two change roles.
    """

    def __init__(self, layers: list[Tensor]) -> None:
        self._layers, self._spare = layers, torch.empty_like(layers[0])

    def select(self, rows: Tensor) -> None:
        heads = self._layers[0].shape[:3]
        order = torch.arange(heads.numel(), device=rows.device).view(heads).index_select(1, rows)
        for layer, old in enumerate(self._layers):
            new = self._spare.flatten(0, 2)[: order.numel()]
            source, target = (x.flatten(0, -3)[:, : self.length].flatten(1) for x in (old, new))
            torch.index_select(source, 0, order.flatten(), out=target)
            self._layers[layer], self._spare = new.unflatten(0, order.shape), old

    def _extend(self, layer: int, newest: Tensor) -> Tensor:
        if self.length == self._spare.size(3):
            self._layers = [pad(entries, (0, 0, 0, self.length)) for entries in self._layers]
            self._spare = torch.empty_like(self._layers[0])
        self._layers[layer][..., self.length, :] = newest
        return self._layers[layer][..., : self.length + 1, :]
