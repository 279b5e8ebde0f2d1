import re
import unicodedata
from collections import Counter

from nmt.filters.base import Filter, Sides

_DIGIT = re.compile(r"\d")


class Numbers(Filter):
    """The numbers disagree: each side has a digit from 1 to 9 that the other lacks. Zeros are
    ignored, and so are extra digits on only one side, so 2 may be translated as zwei, and 10,000
    as 1万."""

    needs_pairs = True

    def drops(self, sides: Sides) -> bool:
        if not all(map(_DIGIT.search, sides.plain)):
            return False
        source, target = (
            Counter(filter(None, map(unicodedata.digit, _DIGIT.findall(t)))) for t in sides.plain
        )
        return bool(source - target and target - source)
