from nmt.filters.base import Filter, Sides
from nmt.settings.section import Probability

_SLACK = 3  # letters added to each side, so that a short line such as "It's 3:30." passes
_LONGEST_COPY = 24  # longest copy of codes or numbers that is kept, in characters outside codes


class Letters(Filter):
    """A side has no letters, or their share of its characters is below `min_letters`. Inline codes
    are not counted. A short pair with the same codes or numbers on both sides, such as `%s (%d)`,
    is kept, since it teaches the model to copy them."""

    min_letters: Probability = 0.4
    """Share of a side's characters, other than spaces, that must be letters."""

    def drops(self, sides: Sides) -> bool:
        from nmt.characters import letters_in  # loads `regex`, which the settings do not need

        for text in sides.plain:
            letters, size = letters_in(text), len(text) - text.count(" ")
            if not letters or letters + _SLACK < self.min_letters * (size + _SLACK):
                return not _teaches_copying(sides)
        return False


def _teaches_copying(sides: Sides) -> bool:
    if len(sides.texts) == 1 or sides.fingerprints[0] != sides.fingerprints[1]:
        return False
    text, plain = sides.texts[0], sides.plain[0]
    return len(plain) <= _LONGEST_COPY and (plain != text or any(map(str.isalnum, text)))
