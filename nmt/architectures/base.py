"""The base class that describes a network family to the settings and to the `auto` rules."""

from typing import ClassVar, Literal

from nmt.settings.section import Section

Preset = Literal["compact", "tiny", "small", "base", "big", "student"]
AUTO_PRESETS: tuple[Preset, ...] = ("tiny", "small", "base", "big")
"""The presets that every family must define. `auto` chooses one of them by the size of the corpus,
or `compact` for a small corpus if the family has that preset."""


class Family(Section):
    """A network family. Its fields become settings of `model`, valid only with this family.

    A subclass's docstring and presets are its entry in the configuration reference.
    """

    dimensions: ClassVar[tuple[str, ...]]
    """The settings that a preset gives values to."""
    presets: ClassVar[dict[Preset, tuple[int, ...]]]
    """Each preset's values, in the order of `dimensions`."""
    switches: ClassVar[dict[Preset, tuple[str, ...]]] = {}
    """The settings that a preset turns on, unless the user sets them."""
    tuned_width: ClassVar[int]
    """The width at which the `auto` learning rates were tuned. Wider models get lower rates."""

    @classmethod
    def defaults(cls, preset: Preset, width: int | None) -> dict[str, int]:
        """The preset's values for settings left at `auto`.

        `width` is `model.width`, if it is set.
        """
        sizes = dict(zip(cls.dimensions, cls.presets[preset], strict=True))
        return sizes | dict.fromkeys(cls.switches.get(preset, ()), True)
