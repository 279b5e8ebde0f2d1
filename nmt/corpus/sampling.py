"""Seeded samples of corpora that are too large to hold."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, compress

import numpy as np

from nmt.corpus.stored import Row, StoredCorpus


def sample_rows(corpora: Sequence[StoredCorpus], size: int, seed: int) -> Iterator[Row]:
    """Stream `size` of the corpora's rows in their order, or all if they have no more."""
    chosen = np.zeros(sum(map(len, corpora)), dtype=bool)
    chosen[:size] = True
    np.random.default_rng(seed).shuffle(chosen)
    return compress(chain.from_iterable(corpora), chosen)


def lines_for(ratio: float, pairs: int) -> int:
    """⌊ratio × pairs⌋, as on paper: in floats, 0.29 × 100 is less than 29."""
    return math.floor(Fraction(str(ratio)) * pairs)
