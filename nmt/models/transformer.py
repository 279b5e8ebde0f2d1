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
from nmt.models.interface import PreviousWords, Seq2Seq, kept_rows
from nmt.models.packing import Packable, Packing
from nmt.models.positions import Rotated, Rotation, sinusoids
from nmt.models.products import Linear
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
    rotary: bool = False
    query_key_norm: bool = False
    gated: bool = False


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


class Gate(nn.Module):
    """A gated linear unit (Shazeer 2020), from […, 2F] to […, F]."""

    def __init__(self, activation: nn.Module) -> None:
        super().__init__()
        self.activation = activation

    def forward(self, x: Tensor) -> Tensor:
        gates, values = x.chunk(2, dim=-1)
        return self.activation(gates) * values


def _feed_forward(shape: TransformerShape) -> Residual:
    activation = ACTIVATIONS[shape.activation]()
    block = nn.Sequential(
        Linear(shape.width, shape.feed_forward * (2 if shape.gated else 1)),
        Gate(activation) if shape.gated else activation,
        Linear(shape.feed_forward, shape.width),
    )
    return Residual(block, shape)


def _attention(kind: type[SelfAttention | CrossAttention], shape: TransformerShape) -> Residual:
    return Residual(kind(shape.width, shape.heads, shape.query_key_norm), shape)


class EncoderLayer(nn.Module):
    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.self_attention = _attention(SelfAttention, shape)
        self.feed_forward = _feed_forward(shape)

    @compilable
    def forward(self, x: Tensor, attend: Attend) -> Tensor:
        return self.feed_forward(self.self_attention(x, attend))


class DecoderLayer(nn.Module):
    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.self_attention = _attention(SelfAttention, shape)
        self.cross_attention = _attention(CrossAttention, shape)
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
        # Layers are registered in the order of the forward pass. Workers send their gradients in
        # the reverse of that order, as the backward pass completes them.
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
        to_self = self._rotated(Padded(causal=True), _positions(prefix))
        return self._decode(self.embed(prefix), encoded, to_self, to_source)

    @property
    def can_pack(self) -> bool:
        """Whether `forward_packed` may stand in for `forward`.

        It may not if the source's EOS is dropped, which changes the lengths. Nor may it if a plugin
        has wrapped `forward` or hooked a layer, since the plugin expects padded tensors.
        """
        layers = self, *self._layers
        hooked = any(
            m._forward_hooks or m._forward_pre_hooks or "forward" in vars(m) for m in layers
        )
        return self.shape.source_eos and not hooked

    @cached_property
    def _layers(self) -> list[nn.Module]:
        """The submodules. They are listed once, since doing so for each micro-batch is slow."""
        return [m for m in self.modules() if m is not self and not isinstance(m, PreviousWords)]

    def forward_packed(
        self, source: Tensor, prefix: Tensor, sources: Packing, targets: Packing
    ) -> Tensor:
        """The same features as `forward`, for the real positions alone: [N, D]."""
        x = self.dropout(sources.pack(self._add_positions(self.source(source, self.embedding)[0])))
        heads = self.shape.heads
        kernel = choose_kernel(x.device, product_type(x), heads, self.shape.width // heads)
        to_self = self._rotated(Packed(kernel, sources, sources), sources.positions)
        encoded = self._encode(x, to_self)
        x = self.dropout(targets.pack(self._add_positions(self._words(prefix))))
        to_self = self._rotated(Packed(kernel, targets, targets, causal=True), targets.positions)
        return self._decode(x, encoded, to_self, Packed(kernel, targets, sources))

    def encode(self, source: Tensor, hypotheses: int) -> "TransformerDecoder":
        return TransformerDecoder(self, source, hypotheses)

    def attention(self, source: Tensor, prefix: Tensor) -> Tensor:
        """The cross-attention [B, T, S] of the last layer but one, averaged over its heads.

        That layer gives the best word alignments (Garg et al. 2019).
        """
        layer: Any = self.decoder[max(0, len(self.decoder) - 2)]
        block, seen = layer.cross_attention.block, list[Tensor]()
        with block.register_forward_pre_hook(lambda _, given: seen.append(block.weights(*given))):
            self(source, prefix)
        return self.source.in_given_order(seen[0].mean(1), source)

    def read(self, source: Tensor) -> tuple[Tensor, Padded]:
        """Run the encoder. Return its output [B, S, D], and an `Attend` that masks its padding."""
        x, padding = self.source(source, self.embedding)
        to_source = Padded(torch.where(padding, -torch.inf, 0.0)[:, None, None])
        to_self = self._rotated(to_source, _positions(source))
        return self._encode(self.dropout(self._add_positions(x)), to_self), to_source

    def embed(self, prefix: Tensor, start: int = 0) -> Tensor:
        """The decoder's input [B, T, D] for tokens that begin at the position `start`."""
        return self.dropout(self._add_positions(self._words(prefix), start))

    def rotation(self, positions: Tensor) -> Rotation | None:
        """The rotation of queries and keys at `positions` [T], or None without rotary positions."""
        size = self.shape.width // self.shape.heads
        return Rotation.of(positions, size) if self.shape.rotary else None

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

    def _add_positions(self, x: Tensor, start: int = 0) -> Tensor:
        return x if self.shape.rotary else x + sinusoids(_positions(x, start), self.shape.width)

    def _rotated(self, attend: Attend, positions: Tensor) -> Attend:
        rotation = self.rotation(positions)
        return Rotated(attend, rotation) if rotation else attend


def _positions(x: Tensor, start: int = 0) -> Tensor:
    """The positions [T] of a padded tensor [B, T, …]."""
    return torch.arange(start, start + x.size(1), device=x.device)


class TransformerDecoder:
    """Decodes a position at a time, with the earlier ones' keys and values cached."""

    def __init__(self, model: Transformer, source: Tensor, hypotheses: int) -> None:
        self._model, layers = model, list[Any](model.decoder)
        encoded, self._to_source = model.read(source)
        self._sources = [
            layer.cross_attention.block.project_keys_values(encoded) for layer in layers
        ]
        sentences, heads, length, size = self._sources[0].keys.shape
        shape = len(layers), sentences * hypotheses, heads, size
        self._cache = new_cache(shape, length * 3 // 2 + 4, like=encoded)  # most translations fit

    def step(self, tokens: Tensor) -> Tensor:
        model, cache = self._model, self._cache
        newest = tokens.reshape(-1, 1)
        x = model.embed(newest, cache.length).view(*tokens.shape, -1)
        rotation = model.rotation(_positions(newest, cache.length))
        for number, (layer, source) in enumerate(zip(model.decoder, self._sources, strict=True)):
            attend = partial(cache.attend, number)
            x = layer(x, source, Rotated(attend, rotation) if rotation else attend, self._to_source)
        cache.advance()
        return model.decoder_norm(x)

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        hypotheses, fewer = parents.size(1), len(sentences) < len(self._sources[0].keys)
        if fewer or hypotheses > 1:
            self._cache.select(kept_rows(sentences, parents))
        if fewer:
            self._sources = [source.select(sentences) for source in self._sources]
            self._to_source = self._to_source.select(sentences)
