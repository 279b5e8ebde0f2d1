"""Multi-head attention. H counts heads, and d is the size of each."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nmt.hardware import is_eager_cpu

_SHORT = 128  # up to this many keys, or in bfloat16, two plain products beat the fused CPU kernel


@dataclass
class KeysValues:
    keys: Tensor  # [B, H, S, d]
    values: Tensor  # [B, H, S, d]

    def select(self, rows: Tensor) -> "KeysValues":
        return KeysValues(self.keys.index_select(0, rows), self.values.index_select(0, rows))

    def extend(self, more: "KeysValues") -> None:
        self.keys = torch.cat([self.keys, more.keys], dim=2)
        self.values = torch.cat([self.values, more.values], dim=2)


def attend(queries: Tensor, memory: KeysValues, bias: Tensor | None, causal: bool) -> Tensor:
    """From `queries` [B, H, T, d] to [B, T, H × d]. `bias` [B, 1, 1, S] is -inf on padding."""
    keys, values = memory.keys, memory.values
    if is_eager_cpu(queries) and (keys.size(2) <= _SHORT or keys.dtype == torch.bfloat16):
        scores = queries @ keys.mT  # [B, H, T, S]
        if causal:
            bias = torch.full(scores.shape[-2:], -torch.inf).triu(1)
        scale = queries.size(-1) ** -0.5
        scores = scores * scale if bias is None else torch.add(bias, scores, alpha=scale)
        mixed = scores.softmax(-1) @ values
    else:
        mask = None if bias is None else bias.to(queries.dtype)
        mixed = nn.functional.scaled_dot_product_attention(
            queries, keys, values, mask, is_causal=causal
        )
    return mixed.transpose(1, 2).flatten(2)


def split_heads(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """From [B, T, parts × H × d] to `parts` tensors of [B, H, T, d]."""
    split = x.unflatten(-1, (parts, heads, -1)).permute(2, 0, 3, 1, 4)
    return (split.contiguous() if is_eager_cpu(x) else split).unbind()  # fused kernels take strides


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int, causal: bool) -> None:
        super().__init__()
        self.heads, self.causal = heads, causal
        self.query_key_value = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)

    def forward(self, x: Tensor, bias: Tensor | None, cache: KeysValues | None = None) -> Tensor:
        """`x` is [B, T, D]. With a cache, T is 1 and the cache gains that position."""
        queries, keys, values = split_heads(self.query_key_value(x), 3, self.heads)
        memory = KeysValues(keys, values)
        if cache is not None:
            cache.extend(memory)
        return self.output(attend(queries, cache or memory, bias, self.causal and cache is None))


class CrossAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)

    def remember(self, encoded: Tensor) -> KeysValues:
        return KeysValues(*split_heads(self.key_value(encoded), 2, self.heads))

    def forward(self, x: Tensor, memory: KeysValues, bias: Tensor) -> Tensor:
        """`x` is [B, T, D], or in a search [B × K, 1, D].

        A sentence's K hypotheses ask as K positions would, so its memory is never copied.
        """
        grouped = x.view(len(bias), -1, x.size(-1))
        (queries,) = split_heads(self.query(grouped), 1, self.heads)
        return self.output(attend(queries, memory, bias, causal=False)).view_as(x)

    def weights(self, x: Tensor, memory: KeysValues, bias: Tensor) -> Tensor:
        """Each head's attention [B, H, T, S], which `forward` never forms on a GPU."""
        (queries,) = split_heads(self.query(x), 1, self.heads)
        return (queries @ memory.keys.mT * queries.size(-1) ** -0.5 + bias).softmax(-1)
