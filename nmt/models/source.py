"""The source embedding that all encoders share, with its options for order, EOS and characters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from nmt.models.characters import CharacterEncoder, CharacterShape
from nmt.models.rnn import backwards_order
from nmt.text.vocabulary import EOS, PAD


@dataclass(frozen=True, kw_only=True)
class SourceShape:
    source_vocabulary_size: int | None = None
    """None if the source shares the target's embedding."""
    reverse_source: bool = False
    source_eos: bool = True
    characters: dict[str, Any] | None = None


def new_embedding(size: int, width: int) -> nn.Embedding:
    """An embedding with rows of about unit length, as a tied output layer needs.

    Callers multiply its outputs by √width.
    """
    embedding = nn.Embedding(size, width)
    nn.init.normal_(embedding.weight, std=width**-0.5)
    return embedding


class SourceEmbedding(nn.Module):
    """Embeds source tokens, after reversing them or dropping EOS if the shape asks for that.

    Doing so inside the network applies those options to all training data, and to search too.
    """

    def __init__(self, shape: SourceShape, width: int, tokens: Sequence[str]) -> None:
        super().__init__()
        self._shape, size = shape, shape.source_vocabulary_size
        self.embedding = new_embedding(size, width) if size else None
        self.characters = None
        if shape.characters:
            self.characters = CharacterEncoder(CharacterShape(**shape.characters), tokens)
            self.join = nn.Linear(width + self.characters.width, width)

    def forward(self, source: Tensor, shared: nn.Embedding) -> tuple[Tensor, Tensor]:
        """The vectors [B, S, D], of about unit variance, and the padding mask [B, S]."""
        if self._shape.reverse_source:
            source = source.gather(1, self._order(source))
        if not self._shape.source_eos:
            # An empty source keeps its EOS, or there would be nothing to attend to.
            rest = source[:, 1:]
            source = torch.cat([source[:, :1], rest.masked_fill(rest == EOS, PAD)], dim=1)
        vectors = (self.embedding or shared)(source) * shared.embedding_dim**0.5
        if self.characters:
            vectors = self.join(torch.cat([vectors, self.characters(source)], dim=-1)).float()
        return vectors, source == PAD

    def in_given_order(self, attention: Tensor, source: Tensor) -> Tensor:
        """Restore the source order of `attention` [B, T, S], if the encoder read it reversed."""
        if not self._shape.reverse_source:
            return attention
        return attention.gather(2, self._order(source)[:, None].expand_as(attention))

    def _order(self, source: Tensor) -> Tensor:
        return backwards_order((source != PAD).sum(1) - 1, source.size(1))  # EOS stays last
