from typing import Literal

from nmt.architectures.base import Family, Preset
from nmt.settings.section import Auto, Count

PRESETS: dict[Preset, tuple[int, ...]] = {
    "tiny": (1, 1, 256, 192),
    "small": (2, 2, 512, 256),
    "base": (2, 2, 1024, 512),
    "big": (4, 4, 1024, 1024),
}


class Recurrent(Family):
    """A recurrent encoder and decoder, with the attention of Luong et al. (2015)."""

    dimensions = ("encoder_layers", "decoder_layers", "width", "embedding_width")
    presets = PRESETS
    tuned_width = 256

    embedding_width: Auto[Count] = None
    """Recurrent: size of the embeddings and of the decoder's output. `auto` follows the preset, but
    is at most `width`."""
    cell: Literal["lstm", "gru", "rnn"] = "lstm"
    """Recurrent: the kind of cell in the encoder and the decoder."""
    attention: Literal[
        "general", "scaled_general", "dot", "additive", "normed_additive", "none"
    ] = "general"
    """Recurrent: the attention score function, or `none` for a model without attention."""
    bidirectional: bool = True
    """Recurrent: use a bidirectional encoder, with half of `width` for each direction."""
    input_feeding: bool = True
    """Recurrent: feed each decoder step's output into the next step, beside the previous word."""

    @classmethod
    def defaults(cls, preset: Preset, width: int | None) -> dict[str, int]:
        sizes = super().defaults(preset, width)
        return sizes | {"embedding_width": min(sizes["embedding_width"], width or sizes["width"])}
