"""The network."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from nmt.settings.section import Auto, Count, OneOrMore, Probability, Section

Preset = Literal["tiny", "small", "base", "big"]
DIMENSIONS = ("encoder_layers", "decoder_layers", "width", "feed_forward", "heads")
PRESETS: dict[Preset, tuple[int, ...]] = {
    "tiny": (4, 4, 128, 256, 4),
    "small": (6, 3, 256, 1024, 4),
    "base": (6, 6, 512, 2048, 8),
    "big": (6, 6, 1024, 4096, 16),
}
_RECURRENT_DIMENSIONS = ("encoder_layers", "decoder_layers", "width", "embedding_width")
_RECURRENT_PRESETS: dict[Preset, tuple[int, ...]] = {
    "tiny": (1, 1, 256, 192),
    "small": (2, 2, 512, 256),
    "base": (2, 2, 1024, 512),
    "big": (4, 4, 1024, 1024),
}
_OPTIONS = {
    "transformer": ("norm", "activation"),
    "recurrent": ("cell", "attention", "bidirectional", "input_feeding"),
}
_OWN_DIMENSIONS = {"transformer": ("feed_forward", "heads"), "recurrent": ("embedding_width",)}


class Characters(Section):
    """Each source token's characters give a vector, which is joined to its embedding."""

    encoder: Literal["cnn", "lstm"] | None = None
    """Naming one turns it on. `characters: cnn` is short for it."""
    width: Annotated[int, Field(ge=16, multiple_of=2)] = 128
    """Size of the vector."""
    kernels: OneOrMore[Count] = Field(default=[1, 2, 3, 4, 5], min_length=1, max_length=16)
    """Widths of the convolutions, which share the vector evenly."""
    highways: Annotated[int, Field(ge=0)] = 1
    """Highway layers after them."""

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"encoder": given} if isinstance(given, str) else given

    def unused(self) -> dict[str, str]:
        if not self.encoder:
            return dict.fromkeys(("width", "kernels", "highways"), "without an `encoder`")
        of_cnn = ("kernels", "highways")
        return dict.fromkeys(of_cnn, "with an LSTM") if self.encoder == "lstm" else {}


class Model(Section):
    """The output shares the target's embedding, and with a joint vocabulary the source's too."""

    architecture: Literal["transformer", "recurrent"] = "transformer"
    """The family of the model."""
    preset: Auto[Preset] = None
    """Gives the dimensions below. A Transformer's depths, width, feed-forward and heads: `tiny` is
    4, 4, 128, 256, 4; `small` 6, 3, 256, 1024, 4; `base` 6, 6, 512, 2048, 8; `big` 6, 6, 1024,
    4096, 16. A recurrent model's depths, width and embedding: 1, 1, 256, 192; 2, 2, 512, 256; 2, 2,
    1024, 512; 4, 4, 1024, 1024. `auto` follows the size of the real parallel corpora."""
    encoder_layers: Auto[Count] = None
    """Depth of the encoder."""
    decoder_layers: Auto[Count] = None
    """Depth of the decoder."""
    width: Auto[Count] = None
    """Size of the hidden states."""
    feed_forward: Auto[Count] = None
    """Transformer: inner size of the feed-forward blocks."""
    heads: Auto[Count] = None
    """Transformer: attention heads. They must divide the width."""
    norm: Literal["pre", "post"] = "pre"
    """Transformer: layer normalisation before each block, or after its residual sum."""
    activation: Literal["relu", "gelu", "swish"] = "relu"
    """Transformer: in the feed-forward blocks."""
    embedding_width: Auto[Count] = None
    """Recurrent: size of the embeddings and of the output."""
    cell: Literal["lstm", "gru", "rnn"] = "lstm"
    """Recurrent: of the encoder and the decoder."""
    attention: Literal[
        "general", "scaled_general", "dot", "additive", "normed_additive", "none"
    ] = "general"
    """Recurrent: how a decoder state scores the encoder's outputs."""
    bidirectional: bool = True
    """Recurrent: the encoder reads both ways, with half the width for each."""
    input_feeding: bool = True
    """Recurrent: each step's output is part of the next one's input."""
    characters: Characters = Characters()
    reverse_source: bool = False
    """Read the source backwards. EOS stays last."""
    reverse_target: bool = False
    """Write the target backwards. The output is turned back."""
    source_eos: bool = True
    """End each source with EOS, in every stream."""
    dropout: Auto[Probability] = None
    """On the embeddings and each block's output. `auto` grows with the passes over a small
    corpus."""

    def unused(self) -> dict[str, str]:
        other = "recurrent" if self.architecture == "transformer" else "transformer"
        return dict.fromkeys(
            (*_OPTIONS[other], *_OWN_DIMENSIONS[other]), f"in a {self.architecture} model"
        )

    def dimensions(self, preset: Preset) -> dict[str, int]:
        """The dimensions that are set, and the preset's for the rest."""
        defaults = dict(zip(DIMENSIONS, PRESETS[preset], strict=True))
        if self.architecture == "recurrent":
            defaults = dict(zip(_RECURRENT_DIMENSIONS, _RECURRENT_PRESETS[preset], strict=True))
            defaults["embedding_width"] = min(defaults["embedding_width"], self.width or 10**9)
        return {name: getattr(self, name) or default for name, default in defaults.items()}

    def options(self) -> dict[str, Any]:
        """The rest of the network's shape, but for dropout and the vocabularies."""
        names = (*_OPTIONS[self.architecture], "reverse_source", "source_eos")
        characters = self.characters.identity() or None
        options = {name: getattr(self, name) for name in names}
        return {"name": self.architecture, "characters": characters, **options}

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        for preset in [self.preset] if self.preset else PRESETS:
            size = self.dimensions(preset)
            if size["width"] % 2 or size["width"] % size.get("heads", 1):
                heads = f" and a multiple of the heads ({size['heads']})" if "heads" in size else ""
                raise ValueError(
                    f"the width ({size['width']}) must be even{heads}. Change one to fit"
                )
        return self
