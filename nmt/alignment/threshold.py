"""Choosing the lowest similarity to keep, without labels."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

_UNLIKELY = 0.25  # a score is a probability, and losing a sound pair counts as three mistakes


def choose_threshold(scores: NDArray[np.float64], wrong: NDArray[np.float64]) -> float:
    """The limit for a corpus's `scores`. `wrong` are those of its sentences when mismatched.

    A near miss, such as a wrong date, scores far above unrelated sentences, so it needs a fixed
    limit. That is lowered where the encoder gives the whole corpus low scores.
    """
    if not len(wrong):
        return _UNLIKELY
    typical = np.clip([np.median(scores), np.median(wrong)], 1e-9, 1 - 1e-9)
    return max(_against_unrelated(scores, wrong), min(_UNLIKELY, expit(logit(typical).mean())))


def _against_unrelated(scores: NDArray[np.float64], wrong: NDArray[np.float64]) -> float:
    """The limit with the fewest expected mistakes, if misaligned pairs score like the `wrong` ones.

    Hardly any sound pair scores below the median of those, and half of the misaligned pairs do,
    which gives their share.
    """
    scores, wrong = np.sort(scores), np.sort(wrong)
    share = min(1.0, 2 * float(np.mean(scores < np.median(wrong))))
    limits = np.concatenate([[0], scores])
    dropped = np.searchsorted(scores, limits) / len(scores)
    caught = share * np.searchsorted(wrong, limits) / len(wrong)
    return float(limits[np.argmin((dropped - caught) + (share - caught))])
