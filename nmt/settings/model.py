"""The network."""

from typing import Literal, Self

from pydantic import model_validator

from nmt.settings.section import Auto, Count, Probability, Section

Preset = Literal["tiny", "small", "base", "big"]
DIMENSIONS = ("encoder_layers", "decoder_layers", "width", "feed_forward", "heads")
PRESETS: dict[Preset, tuple[int, ...]] = {
    "tiny": (4, 4, 128, 256, 4),
    "small": (6, 3, 256, 1024, 4),
    "base": (6, 6, 512, 2048, 8),
    "big": (6, 6, 1024, 4096, 16),
}


class Model(Section):
    """Source, target and output share one embedding."""

    architecture: Literal["transformer"] = "transformer"
    """The family of the model."""
    preset: Auto[Preset] = None
    """Gives the five dimensions below: `tiny` is 4, 4, 128, 256, 4; `small` 6, 3, 256, 1024, 4;
    `base` 6, 6, 512, 2048, 8; `big` 6, 6, 1024, 4096, 16. `auto` follows the size of the real
    parallel corpora."""
    encoder_layers: Auto[Count] = None
    """Depth of the encoder."""
    decoder_layers: Auto[Count] = None
    """Depth of the decoder."""
    width: Auto[Count] = None
    """Size of the embeddings and hidden states."""
    feed_forward: Auto[Count] = None
    """Inner size of the feed-forward blocks."""
    heads: Auto[Count] = None
    """Attention heads. They must divide the width."""
    norm: Literal["pre", "post"] = "pre"
    """Layer normalisation before each block, or after its residual sum."""
    activation: Literal["relu", "gelu", "swish"] = "relu"
    """In the feed-forward blocks."""
    dropout: Auto[Probability] = None
    """On the embeddings and each block's output. `auto` grows with the passes over a small
    corpus."""

    def dimensions(self, preset: Preset) -> dict[str, int]:
        """The dimensions that are set, and the preset's for the rest."""
        return {
            name: getattr(self, name) or default
            for name, default in zip(DIMENSIONS, PRESETS[preset], strict=True)
        }

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        for preset in [self.preset] if self.preset else PRESETS:
            size = self.dimensions(preset)
            if size["width"] % 2 or size["width"] % size["heads"]:
                raise ValueError(
                    f"the width ({size['width']}) must be even and a multiple of the heads "
                    f"({size['heads']}). Set `width` and `heads` to fit each other"
                )
        return self
