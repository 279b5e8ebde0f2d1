from typing import Literal

from nmt.architectures.base import Family, Preset
from nmt.settings.section import Auto, Count

PRESETS: dict[Preset, tuple[int, ...]] = {
    "compact": (2, 2, 128, 176, 4),
    "tiny": (4, 4, 128, 256, 4),
    "small": (6, 3, 256, 1024, 4),
    "base": (6, 6, 512, 2048, 8),
    "big": (6, 6, 1024, 4096, 16),
    "student": (4, 1, 128, 256, 4),
}
_FAST_LEARNING = "rotary", "query_key_norm", "gated"
SWITCHES: dict[Preset, tuple[str, ...]] = {"compact": _FAST_LEARNING, "student": _FAST_LEARNING}


class Transformer(Family):
    """The Transformer of Vaswani et al. (2017)."""

    dimensions = ("encoder_layers", "decoder_layers", "width", "feed_forward", "heads")
    presets = PRESETS
    switches = SWITCHES
    tuned_width = 128

    feed_forward: Auto[Count] = None
    """Transformer: inner size of the feed-forward blocks."""
    heads: Auto[Count] = None
    """Transformer: number of attention heads, which must divide the width."""
    norm: Literal["pre", "post"] = "pre"
    """Transformer: apply layer normalisation before each block (`pre`), or after its residual sum
    (`post`)."""
    activation: Literal["relu", "gelu", "swish"] = "relu"
    """Transformer: the activation function of the feed-forward blocks."""
    gated: Auto[bool] = None
    """Transformer: multiply the activations of each feed-forward block by a second projection. With
    `activation: swish`, that is SwiGLU. `auto` follows the preset."""
    rotary: Auto[bool] = None
    """Transformer: rotary positions in self-attention, in place of sinusoids added to the
    embeddings. `auto` follows the preset."""
    query_key_norm: Auto[bool] = None
    """Transformer: normalise each head's queries and keys, which allows a higher learning rate.
    `auto` follows the preset."""
