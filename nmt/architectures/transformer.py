from typing import Literal

from nmt.architectures.base import Family, Preset
from nmt.settings.section import Auto, Count

PRESETS: dict[Preset, tuple[int, ...]] = {
    "tiny": (4, 4, 128, 256, 4),
    "small": (6, 3, 256, 1024, 4),
    "base": (6, 6, 512, 2048, 8),
    "big": (6, 6, 1024, 4096, 16),
}


class Transformer(Family):
    """The Transformer of Vaswani et al. (2017)."""

    dimensions = ("encoder_layers", "decoder_layers", "width", "feed_forward", "heads")
    presets = PRESETS
    tuned_width = 128

    feed_forward: Auto[Count] = None
    """Transformer: inner size of the feed-forward blocks."""
    heads: Auto[Count] = None
    """Transformer: number of attention heads, which must divide the width."""
    norm: Literal["pre", "post"] = "pre"
    """Transformer: layer normalisation before each block, or after its residual sum."""
    activation: Literal["relu", "gelu", "swish"] = "relu"
    """Transformer: the activation function of the feed-forward blocks."""
