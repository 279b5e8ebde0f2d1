"""Pairwise chrF, with which minimum Bayes risk decoding picks the most typical sample."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_ORDERS, _BETA = 6, 2


def pairwise_chrf(texts: Sequence[str]) -> NDArray[np.float64]:
    """The sentence chrF [N, N] of text i with text j as its reference, as sacreBLEU computes it."""
    lines = ["".join(text.split()) for text in texts]
    precision, recall, orders = np.zeros((3, len(lines), len(lines)))
    for n in range(1, _ORDERS + 1):
        # An n-gram's k-th occurrence in a text has its own column, so that one matrix product gives
        # the clipped counts of matches for all pairs.
        columns: dict[tuple[str, int], int] = {}
        cells = [
            (row, columns.setdefault((gram, k), len(columns)))
            for row, line in enumerate(lines)
            for gram, count in Counter(line[i : i + n] for i in range(len(line) - n + 1)).items()
            for k in range(count)
        ]
        has = np.zeros((len(lines), len(columns)), np.float32)
        has[[row for row, _ in cells], [column for _, column in cells]] = 1
        matches, sizes = has @ has.T, has.sum(1)
        precision += matches / sizes.clip(1)[:, None]
        recall += matches / sizes.clip(1)[None]
        orders += np.outer(sizes, sizes) > 0
    f_score = (1 + _BETA**2) * precision * recall / (_BETA**2 * precision + recall).clip(1e-16)
    return 100 * f_score / orders.clip(1)
