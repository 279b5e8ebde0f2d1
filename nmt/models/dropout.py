"""Dropout that is fast on a CPU too."""

from functools import cache

import torch
from torch import Tensor, nn

from nmt.hardware import is_eager_cpu

_POOL_SIZE = 1 << 21


@cache
def _pool(probability: float) -> Tensor:
    noise = torch.rand(_POOL_SIZE, generator=torch.Generator().manual_seed(0))
    return (noise >= probability) / (1 - probability)


class Dropout(nn.Module):
    """Dropout that on a CPU takes its mask from a random place in a fixed pool of noise.

    Drawing a new mask would take a CPU longer than computing a small layer.
    """

    def __init__(self, probability: float) -> None:
        super().__init__()
        self.probability = probability

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        """Apply dropout to `x`, and add `residual` in the same pass over memory."""
        if self.training and self.probability and is_eager_cpu(x):
            mask = self._mask(x.numel()).view(x.shape)
            return x * mask if residual is None else torch.addcmul(residual, x, mask)
        x = nn.functional.dropout(x, self.probability, self.training)
        return x if residual is None else residual + x

    def _mask(self, size: int) -> Tensor:
        longest = _POOL_SIZE // 2  # leaves a million places to start from
        if size > longest:
            return torch.cat([self._mask(longest), self._mask(size - longest)])
        start = int(torch.randint(_POOL_SIZE - size, ()))
        return _pool(self.probability)[start : start + size]
