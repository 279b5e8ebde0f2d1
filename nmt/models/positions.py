"""How a Transformer learns the order of tokens: by sinusoids, or by rotary positions.

Sinusoids are added to the embeddings. Rotary positions (Su et al. 2021) instead rotate queries
and keys of self-attention, so that their products depend on the distance between two tokens.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from nmt.models.attention_kernels import Attend

ROTARY_BASE = 100
"""The base of the rotary frequencies. The longest period is about 2π times this many positions.

The usual 10,000 suits long documents. In a sentence it would barely rotate half of each head.
"""


def sinusoids(positions: Tensor, width: int, base: int = 10_000) -> Tensor:
    """From […] to […, width], with sines in the first half and cosines in the second."""
    frequencies = torch.pow(base, -torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[..., None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


@dataclass(frozen=True)
class Rotation:
    """The rotation at each of T positions, for heads of size d. Feature i pairs with i + d / 2."""

    cosines: Tensor  # [T, 1, d]
    sines: Tensor  # [T, 1, d], negated in the first half

    @classmethod
    def of(cls, positions: Tensor, size: int) -> "Rotation":
        sines, cosines = sinusoids(positions[:, None], size, ROTARY_BASE).chunk(2, dim=-1)
        return cls(torch.cat([cosines, cosines], dim=-1), torch.cat([-sines, sines], dim=-1))

    def turn(self, x: Tensor) -> Tensor:
        """Rotate queries or keys […, T, H, d]."""
        partners = x.roll(x.size(-1) // 2, dims=-1)
        return torch.addcmul(x * self.cosines, partners, self.sines).to(x.dtype)


@dataclass(frozen=True)
class Rotated:
    """Attention whose queries and keys are first rotated by their positions."""

    attend: Attend
    rotation: Rotation

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return self.attend(self.rotation.turn(queries), self.rotation.turn(keys), values)
