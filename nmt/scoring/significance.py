"""Whether a difference between two systems is real."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray

SAMPLES, _SEED, LEVEL = 1000, 12345, 0.05  # sacreBLEU's, so that its p-values are ours
MIN_SENTENCES = 10  # resampling fewer says little about other sentences


@dataclass(frozen=True)
class Estimate:
    """One system's score on one test set."""

    scores: list[float]
    """The score of each seed."""
    resampled: NDArray[np.float64]
    """The seeds' mean score on each resampling of the sentences."""
    statistics: NDArray[np.float64]
    """Each sentence's statistics, as the mean over the seeds."""

    @classmethod
    def of(
        cls, seeds: Sequence[NDArray[np.float64]], score: Callable[[NDArray[np.float64]], float]
    ) -> "Estimate":
        """Each seed has statistics [sentences, k]. `score` turns their sum into a score."""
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
    """From sacreBLEU's paired bootstrap. No verdict uses it: 12% of equal pairs get p < 0.05."""
    p_sentences: float | None
    """Two-sided, from the same resamplings. None if there are too few sentences."""
    p_seeds: float | None
    """From Welch's test over the seeds. None with a single seed."""
    p_corrected: float = 1.0

    @classmethod
    def of(cls, system: Estimate, baseline: Estimate) -> "Contrast":
        difference, gaps = system.mean - baseline.mean, abs(system.resampled - baseline.resampled)
        larger = int((gaps - gaps.mean() > abs(difference)).sum())
        # For two equal outputs no gap is larger, which sacreBLEU takes for significance.
        p = (larger + 1) / (SAMPLES + 1) if abs(difference) > 1e-9 else 1.0
        return cls(
            difference, p, _student(system, baseline), _welch(system.scores, baseline.scores)
        )

    @property
    def p(self) -> float:
        """A difference must hold for other sentences, and for other seeds."""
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
    """How often each resampling draws each sentence. All systems on a test set share them."""
    draws = np.random.default_rng(_SEED).choice(size, (SAMPLES, size))
    return [np.bincount(draw, minlength=size).astype(float) for draw in draws]


def _student(system: Estimate, baseline: Estimate) -> float | None:
    """Student's test of the difference, with the standard error that the resamplings give."""
    size, difference = len(system.statistics), abs(system.mean - baseline.mean)
    if size < MIN_SENTENCES:
        return None
    if difference < 1e-9:
        return 1.0
    from scipy.special import stdtr  # slow to import

    error = np.std(system.resampled - baseline.resampled) * (size / (size - 1)) ** 0.5
    p = 2 * stdtr(size - 1, -difference / error) if error else 0.0
    # Where few sentences differ, chance alone can put them all on one side.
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
