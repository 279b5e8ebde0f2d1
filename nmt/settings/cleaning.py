"""Which training text is dropped."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, field_validator, model_validator

from nmt.filters import FILTERS, Filter
from nmt.settings.alignment import Similarity
from nmt.settings.building import ModelName
from nmt.settings.section import Auto, OneOrMore, Positive, Section, Switched, with_settings_of

SKIPPABLE = ("repairs", *FILTERS, "duplicates")
"""`nmt.corpus.cleaning` itself repairs rows before the filters, and finds duplicates after them."""
_FIRST_RELEASED = {"length", "copies", "letters", "ratio", "numbers", "language", "duplicates"}
if TYPE_CHECKING:
    FilterName = str
else:
    FilterName = Literal[SKIPPABLE]


class DualCrossEntropy(Section):
    """Drops misaligned pairs: a model of each direction scores the pairs that the filters keep.
    `dual_cross_entropy: true` turns it on."""

    forward: ModelName | None = None
    """A system or model folder that translates from the data's source to its target. Without one,
    a model is trained on the unfiltered pairs with this system's settings."""
    backward: ModelName | None = None
    """A system or model folder for the opposite direction, with the same default."""
    max_score: Auto[Positive] = None
    """The highest score that is kept. A pair's score is its two cross-entropies per token, divided
    by those given an unrelated sentence, so a misaligned pair has about 1. `auto` is the limit that
    best separates dev's pairs from misaligned ones."""


@with_settings_of(FILTERS.values())
class Cleaning(Section):
    """Filters for training and monolingual text. `cleaning: false` skips them all. Pairs with an
    empty side, and those that match `data.exclude`, are always dropped. `repairs` mends HTML
    entities and doubly encoded text. The filters below then run in order, and last `duplicates`
    drops each pair that came earlier in its corpus."""

    skip: OneOrMore[FilterName] = Field(default_factory=list)
    """Filters to turn off."""
    similarity: Switched[Similarity] = None
    dual_cross_entropy: Switched[DualCrossEntropy] = None

    @model_validator(mode="before")
    @classmethod
    def _false_skips_all(cls, given: Any) -> Any:
        switch = {"false": {"skip": list(SKIPPABLE)}, "true": {}}
        return switch.get(str(given).lower(), given) if isinstance(given, str | bool) else given

    @field_validator("skip")
    @classmethod
    def _all_is_still_all(cls, skip: list[str]) -> list[str]:
        """Listing all the filters of the first release has always meant no cleaning."""
        return list(SKIPPABLE) if _FIRST_RELEASED.issubset(skip) else skip

    def filters(self) -> dict[str, Filter]:
        """The filters that are on, in order, each with its settings."""
        return {
            name: kind(**{setting: getattr(self, setting) for setting in kind.model_fields})
            for name, kind in FILTERS.items()
            if name not in (*self.skip, *self._unset())
        }

    def unused(self) -> dict[str, str]:
        return {
            setting: f"while `{name}` is skipped"
            for name, kind in FILTERS.items()
            if name in self.skip
            for setting in kind.model_fields
        }

    def effective(self) -> dict[str, Any]:
        # Adding a filter must keep the key of `cleaning: false`.
        skipped = _FIRST_RELEASED if _FIRST_RELEASED.issubset(self.skip) else set(self.skip)
        return super().effective() | {"skip": sorted(skipped - self._unset())}

    def _unset(self) -> set[str]:
        """The filters that are off because a setting of theirs is None."""
        return {
            name
            for name, kind in FILTERS.items()
            if any(getattr(self, setting) is None for setting in kind.model_fields)
        }
