"""The settings under `model`, which describe the network."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from nmt.architectures import FAMILIES
from nmt.architectures.base import AUTO_PRESETS, Preset
from nmt.settings.section import Auto, Count, OneOrMore, Probability, Section, with_settings_of

if TYPE_CHECKING:
    FamilyName = str
else:
    FamilyName = Literal[*FAMILIES]


class Characters(Section):
    """A character encoder. It computes a vector from the characters of each source token, and joins
    that to the token's embedding."""

    encoder: Literal["cnn", "lstm"] | None = None
    """The network that reads the characters. By default, the model has no character encoder.
    `characters: cnn` is short for `characters: {encoder: cnn}`."""
    width: Annotated[int, Field(ge=16, multiple_of=2)] = 128
    """Size of the vector that is computed from the characters."""
    kernels: OneOrMore[Count] = Field(default=[1, 2, 3, 4, 5], min_length=1, max_length=16)
    """Kernel widths of the convolutions. Each one computes an equal share of the vector."""
    highways: Annotated[int, Field(ge=0)] = 1
    """Number of highway layers after the convolutions."""

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"encoder": given} if isinstance(given, str) else given

    def unused(self) -> dict[str, str]:
        if not self.encoder:
            return dict.fromkeys(("width", "kernels", "highways"), "without an `encoder`")
        of_cnn = ("kernels", "highways")
        return dict.fromkeys(of_cnn, "with an LSTM") if self.encoder == "lstm" else {}


@with_settings_of(FAMILIES.values())
class Model(Section):
    """The network's architecture and size. The output projection is tied to the target embeddings.
    With a joint vocabulary, the source embeddings are tied to them too."""

    architecture: FamilyName = "transformer"
    """The kind of network."""
    preset: Auto[Preset] = None
    """A named size of model, which gives a value to each dimension that is left at `auto`.
    `nmt settings model` lists the sizes. `auto` chooses by the amount of parallel text, not
    counting synthetic pairs."""
    encoder_layers: Auto[Count] = None
    """Number of encoder layers."""
    decoder_layers: Auto[Count] = None
    """Number of decoder layers."""
    width: Auto[Count] = None
    """Size of the hidden states."""
    characters: Characters = Characters()
    reverse_source: bool = False
    """Reverse the order of the source tokens. The end-of-sentence token stays last."""
    reverse_target: bool = False
    """Generate the target from right to left. Translations are put back in reading order."""
    source_eos: bool = True
    """Append the end-of-sentence token to each source, in all kinds of training data."""
    dropout: Auto[Probability] = None
    """Dropout on the embeddings and on each block's output. `auto` grows with the number of epochs
    over a small corpus."""

    def unused(self) -> dict[str, str]:
        own = FAMILIES[self.architecture].model_fields
        others = (name for f in FAMILIES.values() for name in f.model_fields if name not in own)
        return dict.fromkeys(others, f"in a {self.architecture} model")

    @property
    def can_be_compact(self) -> bool:
        """Whether the `compact` preset fits. Its rotary positions need heads of an even size."""
        if "compact" not in FAMILIES[self.architecture].presets:
            return False
        size = self.dimensions("compact")
        return size["width"] % (2 * size["heads"]) == 0

    def dimensions(self, preset: Preset) -> dict[str, int]:
        """The preset's sizes and on/off settings, with the user's values where those are set."""
        defaults = FAMILIES[self.architecture].defaults(preset, self.width)
        return defaults | self._given(defaults)

    def options(self) -> dict[str, Any]:
        """The network's description, without its dimensions, dropout and vocabularies."""
        family = FAMILIES[self.architecture]
        own = (name for name in family.model_fields if name not in family.dimensions)
        names = (*own, "reverse_source", "source_eos")
        characters = self.characters.identity() or None
        return {"name": self.architecture, "characters": characters, **self._given(names)}

    def _given(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    @model_validator(mode="after")
    def _dimensions_fit(self) -> Self:
        presets = FAMILIES[self.architecture].presets
        if self.preset and self.preset not in presets:
            raise ValueError(
                f"a {self.architecture} model has no preset `{self.preset}`. Choose one of: "
                + ", ".join(presets)
            )
        for preset in [self.preset] if self.preset else AUTO_PRESETS:
            size = self.dimensions(preset)
            if size["width"] % 2 or size["width"] % size.get("heads", 1):
                heads = f" and a multiple of the heads ({size['heads']})" if "heads" in size else ""
                raise ValueError(
                    f"the width ({size['width']}) must be even{heads}. Change `width`, or the "
                    "heads of a Transformer"
                )
            if (
                size.get("rotary", self.options().get("rotary"))
                and size["width"] // size["heads"] % 2
            ):
                raise ValueError(
                    "rotary positions need heads of an even size, and a width of "
                    f"{size['width']} over {size['heads']} heads is odd. Change `width` or "
                    "`heads`, or set `rotary: false`"
                )
        return self
