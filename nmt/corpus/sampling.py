"""Seeded random samples of corpora that are too large for memory."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, compress

import numpy as np

from nmt.corpus.stored import Row, StoredCorpus


def sample_rows(corpora: Sequence[StoredCorpus], size: int, seed: int) -> Iterator[Row]:
    """Yield `size` random rows of the corpora in corpus order, or all rows if there are fewer."""
    chosen = np.zeros(sum(map(len, corpora)), dtype=bool)
    chosen[:size] = True
    np.random.default_rng(seed).shuffle(chosen)
    return compress(chain.from_iterable(corpora), chosen)


def lines_for(ratio: float, pairs: int) -> int:
    """⌊ratio × pairs⌋ in exact arithmetic. With floats, 0.29 × 100 would round down to 28."""
    return math.floor(Fraction(str(ratio)) * pairs)
