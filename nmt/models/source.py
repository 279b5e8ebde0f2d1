"""How any encoder takes its source: in which order, with or without EOS, and by which vectors."""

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
    """None if it shares the target's embedding."""
    reverse_source: bool = False
    source_eos: bool = True
    characters: dict[str, Any] | None = None


def new_embedding(size: int, width: int) -> nn.Embedding:
    """Rows of about unit length, as the output projection needs. Inputs are scaled up again."""
    embedding = nn.Embedding(size, width)
    nn.init.normal_(embedding.weight, std=width**-0.5)
    return embedding


class SourceEmbedding(nn.Module):
    """Embeds the sources of every stream, so the settings apply to synthetic sources too."""

    def __init__(self, shape: SourceShape, width: int, tokens: Sequence[str]) -> None:
        super().__init__()
        self._shape, size = shape, shape.source_vocabulary_size
        self.embedding = new_embedding(size, width) if size else None
        self.characters = None
        if shape.characters:
            self.characters = CharacterEncoder(CharacterShape(**shape.characters), tokens)
            self.join = nn.Linear(width + self.characters.width, width)

    def forward(self, source: Tensor, shared: nn.Embedding) -> tuple[Tensor, Tensor]:
        """Vectors [B, S, D] of about unit variance, and which of them are padding [B, S]."""
        if self._shape.reverse_source:
            source = source.gather(1, self._order(source))
        if not self._shape.source_eos:
            rest = source[:, 1:]  # a blank source keeps its EOS, or nothing could be attended to
            source = torch.cat([source[:, :1], rest.masked_fill(rest == EOS, PAD)], dim=1)
        vectors = (self.embedding or shared)(source) * shared.embedding_dim**0.5
        if self.characters:
            vectors = self.join(torch.cat([vectors, self.characters(source)], dim=-1)).float()
        return vectors, source == PAD

    def in_given_order(self, attention: Tensor, source: Tensor) -> Tensor:
        """Turn the columns of `attention` [B, T, S] back, if the encoder read them reversed."""
        if not self._shape.reverse_source:
            return attention
        return attention.gather(2, self._order(source)[:, None].expand_as(attention))

    def _order(self, source: Tensor) -> Tensor:
        return backwards_order((source != PAD).sum(1) - 1, source.size(1))  # EOS stays last
