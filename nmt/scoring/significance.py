"""Significance tests for the difference between two systems, over sentences and over seeds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray

# The same values as in sacreBLEU, so that `p_sacrebleu` reproduces its p-values.
SAMPLES, _SEED, LEVEL = 1000, 12345, 0.05
MIN_SENTENCES = 10  # the bootstrap is unreliable on fewer sentences


@dataclass(frozen=True)
class Estimate:
    """One system's score on one test set."""

    scores: list[float]
    """The score of each seed."""
    resampled: NDArray[np.float64]
    """The mean score over seeds on each bootstrap sample of the sentences, of shape [SAMPLES]."""
    statistics: NDArray[np.float64]
    """Each sentence's statistics, averaged over seeds, of shape [sentences, k]."""

    @classmethod
    def of(
        cls, seeds: Sequence[NDArray[np.float64]], score: Callable[[NDArray[np.float64]], float]
    ) -> "Estimate":
        """Score each seed, and resample the sentences for the bootstrap.

        `seeds` has one array of statistics per seed, of shape [sentences, k]. `score` computes the
        corpus score from the sum of such an array's rows.
        """
        counts = _resamplings(len(seeds[0]))
        resampled = [fmean(score(count @ statistics) for statistics in seeds) for count in counts]
        scores = [score(statistics.sum(0)) for statistics in seeds]
        return cls(scores, np.array(resampled), np.mean(seeds, 0))

    @property
    def mean(self) -> float:
        return fmean(self.scores)

    @property
    def spread(self) -> float | None:
        """The standard deviation over seeds."""
        return stdev(self.scores) if len(self.scores) > 1 else None

    @property
    def margin(self) -> float:
        """Half the width of the 95% confidence interval."""
        ordered, tail = np.sort(self.resampled), SAMPLES // 40
        return float(ordered[-tail - 1] - ordered[tail]) / 2


@dataclass(frozen=True)
class Contrast:
    """The difference between two systems' scores, with its p-values."""

    difference: float
    p_sacrebleu: float
    """The p-value of sacreBLEU's paired bootstrap. It is reported but not used for verdicts,
    because it gives p < 0.05 for 12% of pairs of equally good systems."""
    p_sentences: float | None
    """The p-value of `_t_test` over sentences. None with fewer than `MIN_SENTENCES`."""
    p_seeds: float | None
    """The p-value of Welch's t-test over seeds. None with a single seed."""
    p_corrected: float = 1.0
    """`p` after Holm's correction, which `corrected` sets. The verdict is based on this value."""

    @classmethod
    def of(cls, system: Estimate, baseline: Estimate) -> "Contrast":
        difference, gaps = system.mean - baseline.mean, abs(system.resampled - baseline.resampled)
        larger = int((gaps - gaps.mean() > abs(difference)).sum())
        # sacreBLEU's formula gives identical outputs the smallest p-value, so they get 1 instead.
        p = (larger + 1) / (SAMPLES + 1) if abs(difference) > 1e-9 else 1.0
        return cls(difference, p, _t_test(system, baseline), _welch(system.scores, baseline.scores))

    @property
    def p(self) -> float:
        """The larger of the p-values over sentences and over seeds, since both tests must pass."""
        return 1.0 if self.p_sentences is None else max(self.p_sentences, self.p_seeds or 0.0)

    def verdict(self, lower_is_better: bool) -> str:
        if self.p_sentences is None:
            return "too few sentences"
        if self.p_corrected >= LEVEL:
            return "no clear difference"
        return "better" if (self.difference < 0) == lower_is_better else "worse"


def corrected(contrasts: dict[str, Contrast]) -> dict[str, Contrast]:
    """Correct the p-values for the number of comparisons, by Holm's method."""
    found, highest = {}, 0.0
    for rank, name in enumerate(sorted(contrasts, key=lambda name: contrasts[name].p)):
        highest = min(1.0, max(highest, (len(contrasts) - rank) * contrasts[name].p))
        found[name] = replace(contrasts[name], p_corrected=highest)
    return found


@lru_cache(1)
def _resamplings(size: int) -> list[NDArray[np.float64]]:
    """Count how often each bootstrap sample draws each sentence. The same for all systems."""
    draws = np.random.default_rng(_SEED).choice(size, (SAMPLES, size))
    return [np.bincount(draw, minlength=size).astype(float) for draw in draws]


def _t_test(system: Estimate, baseline: Estimate) -> float | None:
    """Two-sided t-test of the score difference, with the paired bootstrap's standard error."""
    size, difference = len(system.statistics), abs(system.mean - baseline.mean)
    if size < MIN_SENTENCES:
        return None
    if difference < 1e-9:
        return 1.0
    from scipy.special import stdtr  # slow to import

    error = np.std(system.resampled - baseline.resampled) * (size / (size - 1)) ** 0.5
    p = 2 * stdtr(size - 1, -difference / error) if error else 0.0
    # If few sentences differ, all may favour one system by chance. The sign test's smallest p-value
    # is therefore a lower bound.
    differing = int((system.statistics != baseline.statistics).any(1).sum())
    return min(1.0, max(float(p), 2 * 0.5**differing))


def _welch(one: list[float], other: list[float]) -> float | None:
    if min(len(one), len(other)) < 2:
        return None
    if not (stdev(one) or stdev(other)):
        return float(one[0] == other[0])
    from scipy.stats import ttest_ind_from_stats  # slow to import

    summaries = ((fmean(scores), stdev(scores), len(scores)) for scores in (one, other))
    return float(ttest_ind_from_stats(*next(summaries), *next(summaries), equal_var=False).pvalue)
