from nmt.filters.base import Filter, Sides
from nmt.settings.section import Count


class Length(Filter):
    """A side is shorter than `min_characters`, or longer than `max_characters`."""

    min_characters: Count = 1
    """Fewest characters that each side must have."""
    max_characters: Count = 2000
    """Most characters that each side may have."""

    def drops(self, sides: Sides) -> bool:
        lengths = [*map(len, sides.texts)]
        return min(lengths) < self.min_characters or max(lengths) > self.max_characters
