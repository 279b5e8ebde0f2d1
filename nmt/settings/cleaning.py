"""Which training text is dropped."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from nmt.settings.building import ModelName
from nmt.settings.section import Auto, Count, OneOrMore, Positive, Probability, Section, Switched

Filter = Literal["length", "copies", "letters", "ratio", "numbers", "language", "duplicates"]
FILTERS: tuple[Filter, ...] = Filter.__args__  # type: ignore[attr-defined]
_OPTIONS = {
    "min_characters": "length",
    "max_characters": "length",
    "min_letters": "letters",
    "max_ratio": "ratio",
}


class DualCrossEntropy(Section):
    """Models of both directions score each pair that the rules keep, which catches misaligned ones.
    `dual_cross_entropy: true` turns it on."""

    forward: ModelName | None = None
    """A system or model folder from the data's source to its target. Without one, a model is
    trained on the unfiltered pairs with this system's settings."""
    backward: ModelName | None = None
    """The same for the other direction."""
    max_score: Auto[Positive] = None
    """Of the two cross-entropies per token, as a share of those after an unrelated sentence: a
    misaligned pair has about 1. `auto` is the limit that best tells dev from dev misaligned."""


class Cleaning(Section):
    """Filters for training and monolingual text. `cleaning: false` skips them all. Pairs with an
    empty side, and those that match `data.exclude`, are always dropped."""

    skip: OneOrMore[Filter] = Field(default_factory=list)
    """Filters to turn off. [Your data](data.md#cleaning) says what each one drops."""
    min_characters: Count = 1
    """On each side."""
    max_characters: Count = 2000
    """On each side."""
    min_letters: Probability = 0.4
    """Share of a side's characters, spaces aside, that must be letters."""
    max_ratio: Annotated[float, Field(gt=1)] = 2.0
    """How many times longer one side may be than the other, beyond what the corpus usually is."""
    dual_cross_entropy: Switched[DualCrossEntropy] = None

    @model_validator(mode="before")
    @classmethod
    def _false_skips_all(cls, given: Any) -> Any:
        switch = {"false": {"skip": list(FILTERS)}, "true": {}}
        return switch.get(str(given).lower(), given) if isinstance(given, str | bool) else given

    @property
    def filters(self) -> list[Filter]:
        return [name for name in FILTERS if name not in self.skip]

    def unused(self) -> dict[str, str]:
        return {
            k: f"while `{name}` is skipped" for k, name in _OPTIONS.items() if name in self.skip
        }

    def effective(self) -> dict[str, Any]:
        return super().effective() | {"skip": sorted(set(self.skip))}
