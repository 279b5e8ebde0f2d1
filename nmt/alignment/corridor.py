"""Narrowing the search for an alignment to a band around a coarse path, as in Vecalign.

Blocks of sentences are aligned by the sums of their vectors. Each finer level then searches only
near the coarser level's path. The time is therefore linear in the documents' length, even if one of
them lacks a long passage (Thompson and Koehn 2019).
"""

import numpy as np
from numpy.typing import NDArray

from nmt.alignment.lattice import SKIPS, Band, Lattice

Vectors = NDArray[np.float32]

_BLOCK = 3  # items of one level in each block of the next
_RADIUS = 12
_MAX_FULL_SEARCH = 60**2  # a level with at most this many nodes is searched without a band
_DIAGONAL_BONUS = 0.1  # favours the diagonal where the vectors give no evidence
_SHAPES = [*SKIPS, (1, 1)]


def corridor(source: Vectors, target: Vectors) -> Band:
    """The band in which to align items that have the vectors [sources, D] and [targets, D]."""
    if len(source) * len(target) <= _MAX_FULL_SEARCH:
        return Band.whole(len(source), len(target))
    blocks = [np.add.reduceat(side, np.arange(0, len(side), _BLOCK)) for side in (source, target)]
    band = corridor(*blocks)
    source_units, target_units = map(_centred_units, blocks)

    scores = np.zeros((band.size, len(_SHAPES)))
    for block, vector in enumerate(source_units, 1):
        row = slice(band.starts[block], band.starts[block + 1])
        scores[row, -1] = target_units[band.j[row] - 1] @ vector
    scores[:, -1] += _DIAGONAL_BONUS * (
        1 - abs(band.i / len(source_units) - band.j / len(target_units))
    )
    path = [0, *(node for node, _ in Lattice(band, _SHAPES).best_path(scores))]
    i, j = band.i[path] * _BLOCK, band.j[path] * _BLOCK
    return Band.around(np.minimum(i, len(source)), np.minimum(j, len(target)), _RADIUS)


def _centred_units(vectors: Vectors) -> Vectors:
    """Subtract the mean vector, which holds the document's topic and language, and normalise."""
    centred = vectors - vectors.mean(0)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
