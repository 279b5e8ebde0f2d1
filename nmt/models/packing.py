"""A batch's sentences laid end to end, so that no layer computes on padding.

A padded tensor is [B, T, …]. Its packed form is [N, …], where N counts the real positions.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nmt.hardware import to_device


@dataclass(frozen=True)
class Packing:
    """Where each sentence of one side of a batch lies, in the padded and in the packed form."""

    starts: Tensor  # [B + 1], the first packed row of each sentence, and then N
    places: Tensor  # [N], each packed row's place in the flattened [B × T]
    rows: Tensor  # [B, T], each position's packed row; for padding, its sentence's last row
    bias: Tensor  # [B, 1, 1, T], -inf on padding

    @classmethod
    def of(cls, lengths: NDArray[np.int64], size: int, device: torch.device) -> "Packing":
        """The packing of sentences with `lengths` [B] that are padded to `size`.

        It is computed on the host, so that nothing has to wait for the device.
        """
        positions, starts = np.arange(size), np.append(0, lengths.cumsum())
        real = positions < lengths[:, None]
        arrays = (
            starts.astype(np.int32),
            np.flatnonzero(real),
            starts[:-1, None] + np.minimum(positions, lengths[:, None] - 1),
            np.where(real, 0, -np.inf).astype(np.float32)[:, None, None],
        )
        return cls(*(to_device(torch.from_numpy(array), device) for array in arrays))

    @property
    def longest(self) -> int:
        return self.rows.size(1)

    @property
    def positions(self) -> Tensor:
        """Each packed row's position in its sentence: [N]."""
        return self.places % self.longest

    def pack(self, padded: Tensor) -> Tensor:
        """From [B, T, …] to [N, …]."""
        flat = padded.flatten(0, 1)
        return flat if self._has_no_padding() else flat.index_select(0, self.places)

    def unpack(self, packed: Tensor) -> Tensor:
        """From [N, …] to [B, T, …]. The caller must ignore the padding, which gets no gradient."""
        if self._has_no_padding():
            return packed.unflatten(0, self.rows.shape)
        return _Unpack.apply(packed, self.rows, self.places)

    def _has_no_padding(self) -> bool:
        """Whether all sentences have one length, as is common in sorted batches.

        It is False under `torch.compile`, which would otherwise compile both cases.
        """
        return not torch.compiler.is_compiling() and len(self.places) == self.rows.numel()


class Packable(ABC):
    """A network that can be trained on packed sentences."""

    @property
    @abstractmethod
    def can_pack(self) -> bool:
        """Whether `forward_packed` may stand in for `forward` at present."""

    @abstractmethod
    def forward_packed(
        self, source: Tensor, prefix: Tensor, sources: Packing, targets: Packing
    ) -> Tensor:
        """The same features as `forward`, for the real positions alone: [N, D]."""


class _Unpack(torch.autograd.Function):
    """Unpacking, with a backward pass that gathers the real rows. Autograd's scatter is slower."""

    @staticmethod
    def forward(ctx: Any, packed: Tensor, rows: Tensor, places: Tensor) -> Tensor:
        ctx.save_for_backward(places)
        return torch.nn.functional.embedding(rows, packed.flatten(1)).unflatten(2, packed.shape[1:])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return grad.flatten(0, 1).index_select(0, *ctx.saved_tensors), None, None
