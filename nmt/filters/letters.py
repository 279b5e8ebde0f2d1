from nmt.filters.base import Filter, Sides
from nmt.settings.section import Probability

_SLACK = 3  # letters added to each side, so that a short line such as "It's 3:30." passes


class Letters(Filter):
    """Letters make up less of a side than `min_letters`. Inline codes are not counted."""

    min_letters: Probability = 0.4
    """Share of a side's characters, other than spaces, that must be letters."""

    def drops(self, sides: Sides) -> bool:
        from nmt.characters import letters_in  # loads `regex`, which the settings do not need

        for text in sides.plain:
            letters, size = letters_in(text), len(text) - text.count(" ")
            if not letters or letters + _SLACK < self.min_letters * (size + _SLACK):
                return True
        return False
