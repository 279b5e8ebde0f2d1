from functools import partial
from statistics import median
from typing import Annotated

from pydantic import Field

from nmt.filters.base import Check, Filter, Sample, Sides

_SLACK = 10  # characters added to both sides, since the ratio varies widely in short sentences


class Ratio(Filter):
    """One side is more than `max_ratio` times as long as expected from the other side and the
    corpus's median length ratio. 10 characters are added to both lengths, so that short pairs pass.
    """

    needs_pairs = True

    max_ratio: Annotated[float, Field(gt=1)] = 2.0
    """Largest allowed ratio between the lengths of the two sides, after correcting for the corpus's
    median ratio."""

    def check_for(self, sample: Sample) -> Check:
        return partial(self._exceeds, median([len(t) / len(s) for s, t in sample.rows] or [1.0]))

    def _exceeds(self, usual_ratio: float, sides: Sides) -> bool:
        # Both lengths are scaled to the language that needs more characters.
        source = len(sides.plain[0]) * max(1, usual_ratio) + _SLACK
        target = len(sides.plain[1]) / min(1, usual_ratio) + _SLACK
        return max(source / target, target / source) > self.max_ratio
