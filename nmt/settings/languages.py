"""Settings for the languages of an experiment, and for multilingual models."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from nmt.direction import Direction
from nmt.settings.section import Name, OneOrMore, Positive, Section


class Languages(Section):
    """The languages to translate between. With lists, every source language is translated into
    every target language other than itself. A system may set its own `languages`, for example a
    single direction. A system that swaps source and target reads the same data with its sides
    swapped. See [Many languages](how-to/many-languages.md)."""

    source: OneOrMore[Name] = Field(min_length=1)
    """Code of the language translated from, such as `en`, or a list of them."""
    target: OneOrMore[Name] = Field(min_length=1)
    """Code of the language translated into, or a list of them."""
    only: OneOrMore[str] | None = None
    """Keep only some of the directions. A language such as `en` keeps all directions to and from
    it, and a direction such as `de-fr` keeps just that one."""

    @classmethod
    def of(cls, directions: Iterable[Direction]) -> "Languages":
        """The sources and the targets of these directions as `Languages`, in alphabetical order.

        The result has every combination of them, which may be more directions than were given.
        """
        sources, targets = zip(*((d.source, d.target) for d in directions), strict=True)
        return cls(source=sorted(set(sources)), target=sorted(set(targets)))

    @classmethod
    def exactly(cls, directions: Sequence[Direction]) -> "Languages":
        """Like `of`, but limited with `only` to exactly these directions."""
        whole, wanted = cls.of(directions), sorted({f"{d.source}-{d.target}" for d in directions})
        is_limited = len(wanted) < len(whole.directions)
        return whole.model_copy(update={"only": wanted}) if is_limited else whole

    @property
    def directions(self) -> list[Direction]:
        """The directions, in the order in which the languages are listed."""
        return [d for d in self._unlimited if not self.only or _names_of(d) & set(self.only)]

    @property
    def are_many(self) -> bool:
        return len(self.source) > 1 or len(self.target) > 1

    def cover(self, direction: Direction) -> bool:
        return direction.source in self.source and direction.target in self.target

    def unmatched_filters(self) -> list[str]:
        """The entries of `only` that match no direction."""
        names = {name for direction in self._unlimited for name in _names_of(direction)}
        return [name for name in self.only or () if name not in names]

    def __str__(self) -> str:
        return f"{', '.join(self.source)} to {', '.join(self.target)}"

    def effective(self) -> dict[str, Any]:
        sides = {side: _as_written(getattr(self, side)) for side in ("source", "target")}
        return super().effective() | sides

    @property
    def _unlimited(self) -> list[Direction]:
        pairs = product(self.source, self.target)
        return [Direction(s, t) for s, t in pairs if s != t or not self.are_many]

    @field_serializer("source", "target")
    def _dump(self, codes: list[str]) -> str | list[str]:
        return _as_written(codes)

    @field_validator("source", "target", mode="before")
    @classmethod
    def _are_listed(cls, given: Any) -> Any:
        if isinstance(given, str) and "," in given:
            raise ValueError(f"must list several languages in brackets, as in [{given}]")
        return given

    @field_validator("source", "target")
    @classmethod
    def _distinct(cls, codes: list[str]) -> list[str]:
        if len({code.casefold() for code in codes}) < len(codes):
            raise ValueError("has the same language twice")
        return codes

    @model_validator(mode="after")
    def _leave_a_direction(self) -> Self:
        if not self.directions:
            raise ValueError("`only` keeps none of the directions. Correct it, or set it to null")
        return self


class Multilingual(Section):
    """By default, a system with several directions is one multilingual model, and a tag in front of
    the source selects the target language. With `multilingual: false`, the system has a separate
    model for each direction."""

    temperature: Positive = 5.0
    """Sampling temperature that balances the directions, both in training and when the vocabulary
    is learnt. A direction's share is proportional to its number of pairs to the power 1 ÷
    temperature. 1 keeps the natural proportions, and a high value makes the shares equal."""

    def shares(self, sizes: Sequence[float]) -> list[float]:
        """The share of each direction, given its number of pairs. They add up to 1."""
        weights = [(size / max(sizes)) ** (1 / self.temperature) for size in sizes]
        return [weight / sum(weights) for weight in weights]


def _names_of(direction: Direction) -> set[str]:
    return {direction.source, direction.target, str(direction)}


def _as_written(codes: list[str]) -> str | list[str]:
    return codes[0] if len(codes) == 1 else codes
