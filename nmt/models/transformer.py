"""The Transformer (Vaswani et al. 2017)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from nmt.models.attention import CrossAttention, KeysValues, SelfAttention
from nmt.models.compiling import compilable
from nmt.models.dropout import Dropout
from nmt.models.interface import PreviousWords, Seq2Seq
from nmt.models.source import SourceEmbedding, SourceShape

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "gelu": nn.GELU,
    "swish": nn.SiLU,
}


@dataclass(frozen=True)
class TransformerShape(SourceShape):
    vocabulary_size: int
    encoder_layers: int
    decoder_layers: int
    width: int
    feed_forward: int
    heads: int
    norm: str = "pre"
    activation: str = "relu"
    dropout: float = 0.0


class Residual(nn.Module):
    """A block with its normalisation, dropout and skip connection."""

    def __init__(self, block: nn.Module, shape: TransformerShape) -> None:
        super().__init__()
        self.block: Any = block
        self.norm = nn.LayerNorm(shape.width)
        self.dropout = Dropout(shape.dropout)
        self.pre_norm = shape.norm == "pre"

    def forward(self, x: Tensor, *context: object) -> Tensor:
        if self.pre_norm:
            return self.dropout(self.block(self.norm(x), *context), residual=x)
        return self.norm(self.dropout(self.block(x, *context), residual=x))


def _feed_forward(shape: TransformerShape) -> Residual:
    block = nn.Sequential(
        nn.Linear(shape.width, shape.feed_forward),
        ACTIVATIONS[shape.activation](),
        nn.Linear(shape.feed_forward, shape.width),
    )
    return Residual(block, shape)


class EncoderLayer(nn.Module):
    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.self_attention = Residual(SelfAttention(shape.width, shape.heads, False), shape)
        self.feed_forward = _feed_forward(shape)

    @compilable
    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        return self.feed_forward(self.self_attention(x, bias))


class DecoderLayer(nn.Module):
    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.self_attention = Residual(SelfAttention(shape.width, shape.heads, True), shape)
        self.cross_attention = Residual(CrossAttention(shape.width, shape.heads), shape)
        self.feed_forward = _feed_forward(shape)

    @compilable
    def forward(
        self, x: Tensor, memory: KeysValues, bias: Tensor, cache: KeysValues | None = None
    ) -> Tensor:
        # Target padding comes last, where the causal mask already hides it.
        x = self.self_attention(x, None, cache)
        return self.feed_forward(self.cross_attention(x, memory, bias))


class Transformer(Seq2Seq):
    def __init__(self, shape: TransformerShape, source_tokens: Sequence[str] = ()) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = nn.Embedding(shape.vocabulary_size, shape.width)
        self.output_bias = nn.Parameter(torch.zeros(shape.vocabulary_size))
        self.source = SourceEmbedding(shape, shape.width, source_tokens)
        self.previous_words, self.dropout = PreviousWords(), Dropout(shape.dropout)
        self.encoder = nn.ModuleList(EncoderLayer(shape) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(shape) for _ in range(shape.decoder_layers))
        final_norm = nn.LayerNorm if shape.norm == "pre" else nn.Identity
        self.encoder_norm = final_norm(shape.width)
        self.decoder_norm = final_norm(shape.width)

        nn.init.normal_(self.embedding.weight, std=shape.width**-0.5)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
                nn.init.zeros_(module.bias)

    @property
    def projection(self) -> tuple[Tensor, Tensor]:
        return self.embedding.weight, self.output_bias

    def forward(self, source: Tensor, prefix: Tensor) -> Tensor:
        memories, bias = self.remember(source)
        x = self.embed(prefix)
        for layer, memory in zip(self.decoder, memories, strict=True):
            x = layer(x, memory, bias)
        return self.decoder_norm(x)

    def encode(self, source: Tensor, hypotheses: int) -> "TransformerDecoder":
        return TransformerDecoder(self, source, hypotheses)

    def attention(self, source: Tensor, prefix: Tensor) -> Tensor:
        """The mean of the heads in the last layer but one, which aligns best (Garg et al. 2019)."""
        layer: Any = self.decoder[max(0, len(self.decoder) - 2)]
        block, seen = layer.cross_attention.block, list[Tensor]()
        with block.register_forward_pre_hook(lambda _, given: seen.append(block.weights(*given))):
            self(source, prefix)
        return self.source.in_given_order(seen[0].mean(1), source)

    def remember(self, source: Tensor) -> tuple[list[KeysValues], Tensor]:
        """What each decoder layer attends to, and the bias [B, 1, 1, S] that hides padding."""
        x, padding = self.source(source, self.embedding)
        x = self._place(x, 0)
        bias = torch.where(padding, -torch.inf, 0.0)[:, None, None]
        for layer in self.encoder:
            x = layer(x, bias)
        x = self.encoder_norm(x)
        layers: list[Any] = list(self.decoder)
        return [layer.cross_attention.block.remember(x) for layer in layers], bias

    def embed(self, prefix: Tensor, start: int = 0) -> Tensor:
        words = self.previous_words(self.embedding(prefix) * self.shape.width**0.5)
        return self._place(words, start)

    def _place(self, x: Tensor, start: int) -> Tensor:
        positions = torch.arange(start, start + x.size(1), device=x.device)
        return self.dropout(x + sinusoids(positions, self.shape.width))


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """From [T] to [T, D], with sines in the first half of D and cosines in the second."""
    frequencies = torch.pow(10_000, -torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


class TransformerDecoder:
    """Decodes a position at a time, with the earlier ones' keys and values cached."""

    def __init__(self, model: Transformer, source: Tensor, hypotheses: int) -> None:
        self._model, self._position = model, 0
        self._memories, self._bias = model.remember(source)
        nothing = self._memories[0].keys[:, :, :0].repeat_interleave(hypotheses, dim=0)
        self._caches = [KeysValues(nothing, nothing) for _ in model.decoder]  # [B × K, H, t, d]

    def step(self, tokens: Tensor) -> Tensor:
        model = self._model
        x = model.embed(tokens.reshape(-1, 1), self._position)
        for layer, memory, cache in zip(model.decoder, self._memories, self._caches, strict=True):
            x = layer(x, memory, self._bias, cache)
        self._position += 1
        return model.decoder_norm(x).view(*tokens.shape, -1)

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        rows = (sentences[:, None] * parents.size(1) + parents).flatten()
        self._caches = [cache.select(rows) for cache in self._caches]
        if len(sentences) < len(self._bias):
            self._memories = [memory.select(sentences) for memory in self._memories]
            self._bias = self._bias[sentences]
