"""A direction of translation, which corpora, test sets, models and jobs carry."""

from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True, order=True)
class Direction:
    source: str
    target: str
    backward: bool = False
    """Tells the two ways apart where both sides are in one language, as in error correction. True
    for the way from the data's target side to its source side."""

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"

    @property
    def opposite(self) -> "Direction":
        return Direction(self.target, self.source, self.source == self.target and not self.backward)

    def arrange(self, sides: tuple[T, T], stored: "Direction") -> tuple[T, T]:
        """Given the two sides of data that is `stored` in this direction or in the opposite one,
        return this direction's source side and target side."""
        if stored not in (self, self.opposite):
            raise ValueError(f"data in the direction {stored} cannot serve {self}")
        return sides if stored == self else (sides[1], sides[0])
