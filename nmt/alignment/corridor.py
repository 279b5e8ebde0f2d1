"""Roughly where two documents correspond, found from coarse to fine as in Vecalign.

Blocks of sentences are aligned by the sums of their vectors. Each finer level then looks only near
the coarser one's way, so time is linear in the documents' length, however long a missing passage is
(Thompson and Koehn 2019).
"""

import numpy as np
from numpy.typing import NDArray

from nmt.alignment.lattice import SKIPS, Band, Lattice

Vectors = NDArray[np.float32]

_BLOCK = 3  # items of one level in each block of the next
_RADIUS = 12
_WHOLE = 60**2  # a level with no more nodes is searched whole
_TO_DIAGONAL = 0.1  # decides where the vectors give no evidence
_SHAPES = [*SKIPS, (1, 1)]


def corridor(source: Vectors, target: Vectors) -> Band:
    """The band in which to align items with these vectors, [sources, D] and [targets, D]."""
    if len(source) * len(target) <= _WHOLE:
        return Band.whole(len(source), len(target))
    blocks = [np.add.reduceat(side, np.arange(0, len(side), _BLOCK)) for side in (source, target)]
    band = corridor(*blocks)
    ours, theirs = map(_directions, blocks)

    scores = np.zeros((band.size, len(_SHAPES)))
    for block, vector in enumerate(ours, 1):
        row = slice(band.starts[block], band.starts[block + 1])
        scores[row, -1] = theirs[band.j[row] - 1] @ vector
    scores[:, -1] += _TO_DIAGONAL * (1 - abs(band.i / len(ours) - band.j / len(theirs)))
    way = [0, *(node for node, _ in Lattice(band, _SHAPES).best_way(scores))]
    i, j = band.i[way] * _BLOCK, band.j[way] * _BLOCK
    return Band.around(np.minimum(i, len(source)), np.minimum(j, len(target)), _RADIUS)


def _directions(vectors: Vectors) -> Vectors:
    """Unit vectors without what they all share, which is the document's topic and language."""
    centred = vectors - vectors.mean(0)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
