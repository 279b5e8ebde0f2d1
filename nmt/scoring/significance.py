"""Whether a difference between two systems is real."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray

SAMPLES, _SEED, LEVEL = 1000, 12345, 0.05  # sacreBLEU's, so that its p-values are ours


@dataclass(frozen=True)
class Estimate:
    """One system's score on one test set."""

    scores: list[float]
    """Of each seed."""
    resampled: NDArray[np.float64]
    """Their mean on each resampling of the sentences. All systems get the same resamplings."""

    @classmethod
    def of(
        cls, seeds: Sequence[NDArray[np.float64]], score: Callable[[NDArray[np.float64]], float]
    ) -> "Estimate":
        """Each seed has statistics [sentences, k], whose sum `score` takes."""
        size = len(seeds[0])
        draws = np.random.default_rng(_SEED).choice(size, (SAMPLES, size))
        counts = (np.bincount(draw, minlength=size).astype(float) for draw in draws)
        resampled = [fmean(score(count @ statistics) for statistics in seeds) for count in counts]
        return cls([score(statistics.sum(0)) for statistics in seeds], np.array(resampled))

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
    difference: float
    p_sentences: float
    """Of the paired bootstrap (Koehn 2004)."""
    p_seeds: float | None
    """Of Welch's test over the seeds."""
    p_corrected: float = 1.0

    @classmethod
    def of(cls, system: Estimate, baseline: Estimate) -> "Contrast":
        difference, gaps = system.mean - baseline.mean, abs(system.resampled - baseline.resampled)
        larger = int((gaps - gaps.mean() > abs(difference)).sum())
        # For two equal outputs no gap is larger, which sacreBLEU takes for significance.
        p = (larger + 1) / (SAMPLES + 1) if abs(difference) > 1e-9 else 1.0
        return cls(difference, p, _welch(system.scores, baseline.scores))

    @property
    def p(self) -> float:
        """A difference must hold for other sentences, and for other seeds."""
        return max(self.p_sentences, self.p_seeds or 0.0)

    def verdict(self, lower_is_better: bool) -> str:
        if self.p_corrected >= LEVEL:
            return "no clear difference"
        return "better" if (self.difference < 0) == lower_is_better else "worse"


def corrected(contrasts: dict[str, Contrast]) -> dict[str, Contrast]:
    """For the number of comparisons, by Holm's method."""
    found, highest = {}, 0.0
    for rank, name in enumerate(sorted(contrasts, key=lambda name: contrasts[name].p)):
        highest = min(1.0, max(highest, (len(contrasts) - rank) * contrasts[name].p))
        found[name] = replace(contrasts[name], p_corrected=highest)
    return found


def _welch(one: list[float], other: list[float]) -> float | None:
    if min(len(one), len(other)) < 2:
        return None
    if not (stdev(one) or stdev(other)):
        return float(one[0] == other[0])
    from scipy.stats import ttest_ind_from_stats  # slow to import

    summaries = ((fmean(scores), stdev(scores), len(scores)) for scores in (one, other))
    return float(ttest_ind_from_stats(*next(summaries), *next(summaries), equal_var=False).pvalue)
