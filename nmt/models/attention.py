"""Multi-head attention. H counts heads, and d is the size of each.

Inputs are padded, as [B, T, D], or packed without padding, as [N, D]. The layers work on either:
the `attend` function that the caller passes in handles the layout and the masking.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import rms_norm

from nmt.models.attention_kernels import Attend, Padded
from nmt.models.products import Linear
from nmt.precision import at_least_float32

NORM_EPSILON = 1e-5
_FIRST_GAIN = 1.2


class KeysValues(NamedTuple):
    """The keys and values of a source for cross-attention, computed once for a whole search.

    Each head's positions are contiguous in memory, so that matrix products need no copy.
    """

    keys: Tensor  # [B, H, S, d]
    values: Tensor  # [B, H, S, d]

    def select(self, sentences: Tensor) -> "KeysValues":
        return KeysValues(*(x.index_select(0, sentences) for x in self))


def split_heads(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """From […, parts × H × d] to `parts` views of […, H, d]."""
    return x.unflatten(-1, (parts, heads, -1)).unbind(-3)


class HeadNorm(nn.Module):
    """RMS normalisation of each head's queries or keys […, d], with a learnt gain.

    It bounds the attention scores (Henry et al. 2020), to keep high learning rates stable.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.full((size,), _FIRST_GAIN))

    def forward(self, x: Tensor) -> Tensor:
        return rms_norm(at_least_float32(x), x.shape[-1:], self.weight, NORM_EPSILON).to(x.dtype)


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int, query_key_norm: bool = False) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = Linear(width, 3 * width)
        self.output = Linear(width, width)
        norm = HeadNorm if query_key_norm else nn.Identity
        self.query_norm, self.key_norm = norm(width // heads), norm(width // heads)

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        queries, keys, values = split_heads(self.query_key_value(x), 3, self.heads)
        mixed = attend(self.query_norm(queries), self.key_norm(keys), values)
        return self.output(mixed.flatten(-2))


class CrossAttention(nn.Module):
    """Attention from the target to the source.

    `query_key_norm` normalises only the keys here. CTranslate2 normalises cross-attention's queries
    over all heads together, so an export could not reproduce a norm for each head.
    """

    def __init__(self, width: int, heads: int, query_key_norm: bool = False) -> None:
        super().__init__()
        self.heads = heads
        self.query = Linear(width, width)
        self.key_value = Linear(width, 2 * width)
        self.output = Linear(width, width)
        self.key_norm = HeadNorm(width // heads) if query_key_norm else nn.Identity()

    def project_keys_values(self, encoded: Tensor) -> KeysValues:
        """The keys and values of the encoder's output [B, S, D]."""
        return KeysValues(*(x.transpose(1, 2).contiguous() for x in self._keys_values(encoded)))

    def forward(self, x: Tensor, source: Tensor | KeysValues, attend: Attend) -> Tensor:
        """Attend to `source`, which is the encoder's output, or in a search its keys and values.

        In a search, `x` is [B, K, D]. A sentence's K hypotheses are treated as K query positions,
        so the source's keys and values need no copy for each hypothesis.
        """
        if isinstance(source, Tensor):
            keys, values = self._keys_values(source)
        else:
            keys, values = (part.transpose(1, 2) for part in source)
        return self.output(attend(self._queries(x), keys, values).flatten(-2))

    def weights(self, x: Tensor, encoded: Tensor, padded: Padded) -> Tensor:
        """Each head's attention weights [B, H, T, S]. A GPU's fused kernel never returns them."""
        queries = self._queries(x).transpose(1, 2)
        scores = queries @ self.project_keys_values(encoded).keys.mT * queries.size(-1) ** -0.5
        return (scores + padded.bias).softmax(-1)

    def _queries(self, x: Tensor) -> Tensor:
        return self.query(x).unflatten(-1, (self.heads, -1))

    def _keys_values(self, encoded: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = split_heads(self.key_value(encoded), 2, self.heads)
        return self.key_norm(keys), values
