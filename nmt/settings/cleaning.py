"""Settings for cleaning, which drops faulty training text."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, field_validator, model_validator

from nmt.filters import FILTERS, Filter
from nmt.settings.alignment import Similarity
from nmt.settings.building import ModelName
from nmt.settings.section import Auto, OneOrMore, Positive, Section, Switched, with_settings_of

SKIPPABLE = ("repairs", *FILTERS, "duplicates")
"""The names that `skip` accepts. `nmt.corpus.cleaning` implements `repairs` and `duplicates`."""
_FIRST_RELEASED = {"length", "copies", "letters", "ratio", "numbers", "language", "duplicates"}
if TYPE_CHECKING:
    FilterName = str
else:
    FilterName = Literal[SKIPPABLE]


class DualCrossEntropy(Section):
    """Dual cross-entropy filtering, which drops misaligned pairs. A translation model for each
    direction scores the pairs that pass the other filters. `dual_cross_entropy: true` turns this on
    with the defaults."""

    forward: ModelName | None = None
    """The system or model folder that scores from the data's source language to its target
    language. By default, a model is trained with this system's settings, on the pairs as they are
    before this filter."""
    backward: ModelName | None = None
    """The system or model folder that scores in the opposite direction. By default, one is trained
    in the same way."""
    max_score: Auto[Positive] = None
    """Pairs that score above this are dropped. A pair's score is its per-token cross-entropy in
    both directions, divided by the cross-entropy when each side is predicted from an unrelated
    sentence. A good pair therefore scores well below 1, and a misaligned pair about 1. `auto` is
    the threshold that best separates the dev set's pairs from misaligned ones."""


@with_settings_of(FILTERS.values())
class Cleaning(Section):
    """Cleaning of parallel and monolingual training text. First, `repairs` fixes HTML entities and
    doubly encoded text. The filters below then run in order. Last, `duplicates` drops each pair
    that occurred earlier in the same corpus. `cleaning: false` skips all of these. Pairs with an
    empty side, and pairs that match a set in `data.exclude`, are always dropped."""

    skip: OneOrMore[FilterName] = Field(default_factory=list)
    """Cleaning steps to turn off. A list with all of `length`, `copies`, `letters`, `ratio`,
    `numbers`, `language` and `duplicates` turns off every step, as `cleaning: false` does."""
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
        """Skip every step if `skip` lists all the steps that nmt's first release had.

        Such a list turned cleaning off in that release, so filters that were added later must
        not run.
        """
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
        # The cache key of `cleaning: false` must not change when nmt gains a filter.
        skipped = _FIRST_RELEASED if _FIRST_RELEASED.issubset(self.skip) else set(self.skip)
        return super().effective() | {"skip": sorted(skipped - self._unset())}

    def _unset(self) -> set[str]:
        """The filters that are off because one of their settings is None."""
        return {
            name
            for name, kind in FILTERS.items()
            if any(getattr(self, setting) is None for setting in kind.model_fields)
        }
