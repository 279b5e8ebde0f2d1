"""A translation direction: a source language and a target language."""

from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
SIDES = ("source", "target")


@dataclass(frozen=True, order=True)
class Direction:
    source: str
    target: str
    backward: bool = False
    """Distinguishes the two directions when both sides are in the same language, as in error
    correction. True for the direction from the data's target side to its source side."""

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"

    @property
    def opposite(self) -> "Direction":
        return Direction(self.target, self.source, self.source == self.target and not self.backward)

    def arrange(self, sides: tuple[T, T], stored: "Direction") -> tuple[T, T]:
        """Return `sides` as this direction's (source, target).

        `sides` is in the order of `stored`, which must be this direction or its opposite.
        """
        if stored not in (self, self.opposite):
            raise ValueError(f"data in the direction {stored} cannot serve {self}")
        return sides if stored == self else (sides[1], sides[0])

    def fill(self, text: str) -> str:
        """Replace `{source}` and `{target}` in a path or a command with the two language codes."""
        return text.replace("{source}", self.source).replace("{target}", self.target)

    def stored_side(self, side: str, stored: "Direction") -> str:
        """The side of the stored data, "source" or "target", that holds this direction's `side`.

        For example, the source of de-en is the target of data whose direction `stored` is en-de.
        """
        return self.arrange(SIDES, stored)[SIDES.index(side)]
