"""The Transformer (Vaswani et al. 2017)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn

from nmt.models.attention import CrossAttention, KeysValues, SelfAttention
from nmt.models.attention_kernels import Attend, Packed, Padded, choose_kernel
from nmt.models.cache import new_cache
from nmt.models.compiling import compilable
from nmt.models.dropout import Dropout
from nmt.models.interface import PreviousWords, Seq2Seq
from nmt.models.packing import Packable, Packing
from nmt.models.source import SourceEmbedding, SourceShape
from nmt.precision import product_type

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


def build(shape: dict[str, Any], source_tokens: Sequence[str]) -> Seq2Seq:
    return Transformer(TransformerShape(**shape), source_tokens)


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
        self.self_attention = Residual(SelfAttention(shape.width, shape.heads), shape)
        self.feed_forward = _feed_forward(shape)

    @compilable
    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        return self.feed_forward(self.self_attention(x, attend))


class DecoderLayer(nn.Module):
    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.self_attention = Residual(SelfAttention(shape.width, shape.heads), shape)
        self.cross_attention = Residual(CrossAttention(shape.width, shape.heads), shape)
        self.feed_forward = _feed_forward(shape)

    @compilable
    def forward(
        self, x: Tensor, source: Tensor | KeysValues, to_self: Attend, to_source: Attend
    ) -> Tensor:
        x = self.self_attention(x, to_self)
        return self.feed_forward(self.cross_attention(x, source, to_source))


class Transformer(Seq2Seq, Packable):
    def __init__(self, shape: TransformerShape, source_tokens: Sequence[str] = ()) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = nn.Embedding(shape.vocabulary_size, shape.width)
        self.output_bias = nn.Parameter(torch.zeros(shape.vocabulary_size))
        self.source = SourceEmbedding(shape, shape.width, source_tokens)
        self.previous_words, self.dropout = PreviousWords(), Dropout(shape.dropout)
        final_norm = nn.LayerNorm if shape.norm == "pre" else nn.Identity
        # In the order of the forward pass, so that workers can send gradients in the reverse one.
        self.encoder = nn.ModuleList(EncoderLayer(shape) for _ in range(shape.encoder_layers))
        self.encoder_norm = final_norm(shape.width)
        self.decoder = nn.ModuleList(DecoderLayer(shape) for _ in range(shape.decoder_layers))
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
        encoded, to_source = self.read(source)
        # Target padding comes last, where the causal mask already hides it.
        return self._decode(self.embed(prefix), encoded, Padded(causal=True), to_source)

    @property
    def can_pack(self) -> bool:
        """Whether `forward_packed` may stand in for `forward`.

        Dropping the source's EOS changes its lengths. A plugin that has wrapped `forward` or hooked
        a layer expects to be called, and with padded tensors.
        """
        layers = self, *self._layers
        hooked = any(
            m._forward_hooks or m._forward_pre_hooks or "forward" in vars(m) for m in layers
        )
        return self.shape.source_eos and not hooked

    @cached_property
    def _layers(self) -> list[nn.Module]:
        """Listed once, since walking the tree of modules for each micro-batch is slow."""
        return [m for m in self.modules() if m is not self and not isinstance(m, PreviousWords)]

    def forward_packed(
        self, source: Tensor, prefix: Tensor, sources: Packing, targets: Packing
    ) -> Tensor:
        """The same features as `forward`, for the real positions alone: [N, D]."""
        x = self.dropout(sources.pack(self._place(self.source(source, self.embedding)[0])))
        heads = self.shape.heads
        kernel = choose_kernel(x.device, product_type(x), heads, self.shape.width // heads)
        encoded = self._encode(x, Packed(kernel, sources, sources))
        x = self.dropout(targets.pack(self._place(self._words(prefix))))
        to_self = Packed(kernel, targets, targets, causal=True)
        return self._decode(x, encoded, to_self, Packed(kernel, targets, sources))

    def encode(self, source: Tensor, hypotheses: int) -> "TransformerDecoder":
        return TransformerDecoder(self, source, hypotheses)

    def attention(self, source: Tensor, prefix: Tensor) -> Tensor:
        """The mean of the heads in the last layer but one, which aligns best (Garg et al. 2019)."""
        layer: Any = self.decoder[max(0, len(self.decoder) - 2)]
        block, seen = layer.cross_attention.block, list[Tensor]()
        with block.register_forward_pre_hook(lambda _, given: seen.append(block.weights(*given))):
            self(source, prefix)
        return self.source.in_given_order(seen[0].mean(1), source)

    def read(self, source: Tensor) -> tuple[Tensor, Padded]:
        """The encoder's output [B, S, D], and the attention that hides its padding."""
        x, padding = self.source(source, self.embedding)
        to_source = Padded(torch.where(padding, -torch.inf, 0.0)[:, None, None])
        return self._encode(self.dropout(self._place(x)), to_source), to_source

    def embed(self, prefix: Tensor, start: int = 0) -> Tensor:
        """The decoder's input [B, T, D] for tokens that begin at the position `start`."""
        return self.dropout(self._place(self._words(prefix), start))

    def _words(self, tokens: Tensor) -> Tensor:
        return self.previous_words(self.embedding(tokens) * self.shape.width**0.5)

    def _encode(self, x: Tensor, attend: Attend) -> Tensor:
        for layer in self.encoder:
            x = layer(x, attend)
        return self.encoder_norm(x).to(product_type(x))  # cast once, and not in every decoder layer

    def _decode(self, x: Tensor, encoded: Tensor, to_self: Attend, to_source: Attend) -> Tensor:
        for layer in self.decoder:
            x = layer(x, encoded, to_self, to_source)
        return self.decoder_norm(x)

    def _place(self, x: Tensor, start: int = 0) -> Tensor:
        positions = torch.arange(start, start + x.size(1), device=x.device)
        return x + sinusoids(positions, self.shape.width)


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """From [T] to [T, D], with sines in the first half of D and cosines in the second."""
    frequencies = torch.pow(10_000, -torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


class TransformerDecoder:
    """Decodes a position at a time, with the earlier ones' keys and values cached."""

    def __init__(self, model: Transformer, source: Tensor, hypotheses: int) -> None:
        self._model, layers = model, list[Any](model.decoder)
        encoded, self._to_source = model.read(source)
        self._sources = [layer.cross_attention.block.remember(encoded) for layer in layers]
        sentences, heads, length, size = self._sources[0].keys.shape
        shape = len(layers), sentences * hypotheses, heads, size
        self._cache = new_cache(shape, length * 3 // 2 + 4, like=encoded)  # most translations fit

    def step(self, tokens: Tensor) -> Tensor:
        model, cache = self._model, self._cache
        x = model.embed(tokens.reshape(-1, 1), cache.length).view(*tokens.shape, -1)
        for number, (layer, source) in enumerate(zip(model.decoder, self._sources, strict=True)):
            x = layer(x, source, partial(cache.attend, number), self._to_source)
        cache.advance()
        return model.decoder_norm(x)

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        hypotheses, fewer = parents.size(1), len(sentences) < len(self._sources[0].keys)
        if fewer or hypotheses > 1:
            self._cache.select((sentences[:, None] * hypotheses + parents).flatten())
        if fewer:
            self._sources = [source.select(sentences) for source in self._sources]
            self._to_source = self._to_source.select(sentences)
