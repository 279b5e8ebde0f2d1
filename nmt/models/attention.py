"""Multi-head attention. H counts heads, and d is the size of each.

Inputs are padded, as [B, T, D], or packed, as [N, D]. Only `attend` knows which.
"""

from typing import NamedTuple

from torch import Tensor, nn

from nmt.models.attention_kernels import Attend, Padded


class KeysValues(NamedTuple):
    """What cross-attention needs of a source, computed once for a whole search.

    Each head's positions lie together, as plain products need them.
    """

    keys: Tensor  # [B, H, S, d]
    values: Tensor  # [B, H, S, d]

    def select(self, sentences: Tensor) -> "KeysValues":
        return KeysValues(*(x.index_select(0, sentences) for x in self))


def split_heads(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """From […, parts × H × d] to `parts` views of […, H, d]."""
    return x.unflatten(-1, (parts, heads, -1)).unbind(-3)


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)

    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        return self.output(attend(*split_heads(self.query_key_value(x), 3, self.heads)).flatten(-2))


class CrossAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)

    def remember(self, encoded: Tensor) -> KeysValues:
        """The keys and values of the encoder's output [B, S, D]."""
        parts = split_heads(self.key_value(encoded), 2, self.heads)
        return KeysValues(*(part.transpose(1, 2).contiguous() for part in parts))

    def forward(self, x: Tensor, source: Tensor | KeysValues, attend: Attend) -> Tensor:
        """`source` is the encoder's output, or in a search what `remember` made of it.

        In a search, `x` is [B, K, D]: a sentence's K hypotheses attend as K positions would, so
        its keys and values are never copied.
        """
        if isinstance(source, Tensor):
            keys, values = split_heads(self.key_value(source), 2, self.heads)
        else:
            keys, values = (part.transpose(1, 2) for part in source)
        queries = self.query(x).unflatten(-1, (self.heads, -1))
        return self.output(attend(queries, keys, values).flatten(-2))

    def weights(self, x: Tensor, encoded: Tensor, padded: Padded) -> Tensor:
        """Each head's attention [B, H, T, S], which `forward` never forms on a GPU."""
        queries = self.query(x).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        scores = queries @ self.remember(encoded).keys.mT * queries.size(-1) ** -0.5
        return (scores + padded.bias).softmax(-1)
