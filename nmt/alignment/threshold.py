"""Choosing the lowest similarity score to keep, without labelled pairs."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

# A score is the probability that a pair is good. Dropping a good pair is taken to cost as much as
# keeping 3 bad ones, so the two costs are equal at 1 / (1 + 3).
_NEAR_MISS_THRESHOLD = 0.25


def choose_threshold(scores: NDArray[np.float64], wrong: NDArray[np.float64]) -> float:
    """Choose the lowest of a corpus's `scores` to keep.

    `wrong` are the scores of deliberately mismatched pairs, and the threshold is chosen to separate
    those from good pairs. But a near miss, such as a pair with a wrong date, scores far above them,
    so the threshold also has a floor of 0.25. If the encoder gives the whole corpus low scores, the
    floor drops to the midpoint, in log odds, of the medians of `scores` and `wrong`.
    """
    if not len(wrong):
        return _NEAR_MISS_THRESHOLD
    typical = np.clip([np.median(scores), np.median(wrong)], 1e-9, 1 - 1e-9)
    return max(
        _against_unrelated(scores, wrong), min(_NEAR_MISS_THRESHOLD, expit(logit(typical).mean()))
    )


def _against_unrelated(scores: NDArray[np.float64], wrong: NDArray[np.float64]) -> float:
    """The threshold with the fewest expected mistakes, if misaligned pairs score like `wrong`.

    Half of the misaligned pairs score below the median of `wrong`, and hardly any good pair does.
    So twice the share of the corpus below that median estimates the share that is misaligned.
    """
    scores, wrong = np.sort(scores), np.sort(wrong)
    share = min(1.0, 2 * float(np.mean(scores < np.median(wrong))))
    thresholds = np.concatenate([[0], scores])
    dropped = np.searchsorted(scores, thresholds) / len(scores)
    caught = share * np.searchsorted(wrong, thresholds) / len(wrong)
    return float(thresholds[np.argmin((dropped - caught) + (share - caught))])
