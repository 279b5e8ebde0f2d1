"""Detecting whether a corpus has enough inline codes to train a model with placeholders.

An inline code is markup or a variable inside a sentence, such as `<b>` or `%s`.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from nmt.corpus.formats.units import Request
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader
from nmt.errors import UserError
from nmt.text.segment import Preparation

_SAMPLE, _CODED_SHARE, _MIN_CODED = 3000, 0.02, 10


def has_codes(parts: Sequence[Sequence[Source]], request: Request) -> bool:
    """Whether enough pairs at the start of the corpus have the same inline code on both sides."""
    pairs: list[tuple[str, str]] = []
    for files in parts:
        with suppress(UserError, OSError):  # the `read` job reports the error later
            units = islice(CorpusReader([[*files]], request), _SAMPLE // len(parts))
            pairs.extend((unit.source, unit.targets[0]) for unit in units if unit.targets)
    coded = sum(map(_shares_a_code, pairs))
    return coded >= max(_MIN_CODED, _CODED_SHARE * len(pairs))


def _shares_a_code(pair: tuple[str, str]) -> bool:
    source, target = pair
    segment = Preparation().segment_or_none(source)
    return not segment or any(code in target for code in segment.codes.codes)
