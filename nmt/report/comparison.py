"""Several systems' translations of one test set."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmt.scoring.faults import FAULTS, faults_in
from nmt.scoring.metrics import LOWER_IS_BETTER, Statistics, score_of
from nmt.scoring.significance import Contrast, Estimate, corrected

_LENGTHS = (0, 10, 20, 30, 50)  # in words, or in pairs of characters where there are no spaces
_SHOWN = 50


@dataclass(frozen=True)
class Output:
    lines: list[str]
    statistics: dict[str, Statistics]
    signatures: dict[str, str]


@dataclass(frozen=True)
class Result:
    """One system by one metric."""

    test_set: str
    system: str
    metric: str
    signature: str
    estimate: Estimate
    contrast: Contrast | None
    is_baseline: bool

    @property
    def verdict(self) -> str:
        if self.contrast is None:
            return "baseline" if self.is_baseline else "not comparable"
        return self.contrast.verdict(self.metric in LOWER_IS_BETTER)


@dataclass(frozen=True)
class Comparison:
    name: str
    sources: list[str]
    """Blank if they are unknown."""
    references: list[str]
    outputs: dict[str, list[Output]]
    """By system, for each seed. The first system is the baseline."""

    @property
    def baseline(self) -> str:
        return next(iter(self.outputs))

    @property
    def metrics(self) -> list[str]:
        return list(
            dict.fromkeys(m for seeds in self.outputs.values() for m in seeds[0].statistics)
        )

    @cached_property
    def results(self) -> list[Result]:
        return [result for metric in self.metrics for result in self._results(metric)]

    def by_length(self) -> dict[str, dict[str, float]]:
        """The first metric, by a range of lengths and by system."""
        metric = self.metrics[0]
        lines = self.sources if any(self.sources) else self.references
        spaced = sum(line.count(" ") for line in lines) > sum(map(len, lines)) / 20
        lengths = [len(line.split()) if spaced else len(line) // 2 for line in lines]
        ranges = np.searchsorted(_LENGTHS, lengths).clip(1) - 1

        def score(seeds: list[Output], chosen: NDArray[np.bool_]) -> float:
            return fmean(score_of(metric, o.statistics[metric][chosen].sum(0)) for o in seeds)

        table = {}
        for index in np.unique(ranges):
            chosen = ranges == index
            upper = f"–{_LENGTHS[index + 1]}" if index + 1 < len(_LENGTHS) else "+"
            table[f"{_LENGTHS[index] + 1}{upper} ({chosen.sum():,})"] = {
                system: score(seeds, chosen) for system, seeds in self._scored_by(metric).items()
            }
        return table

    def faults(self) -> dict[str, dict[str, int]]:
        """Lines with each fault, by system, for its first seed."""
        table = {}
        for system, seeds in self.outputs.items():
            by_line = map(faults_in, seeds[0].lines, self.sources, self.references)
            found = Counter(chain.from_iterable(by_line))
            table[system] = {fault: found[fault] for fault in FAULTS}
        return table

    def changes(self, system: str) -> list[dict[str, Any]]:
        """The sentences that gained and lost most against the baseline, the best first."""
        ours, theirs = self.outputs[system][0], self.outputs[self.baseline][0]
        metric = self.sentence_metric(system)
        if metric is None:
            return []
        pairs = zip(ours.statistics[metric], theirs.statistics[metric], strict=True)
        gains = np.array([score_of(metric, one) - score_of(metric, other) for one, other in pairs])
        losses = gains if metric in LOWER_IS_BETTER else -gains
        order = [i for i in np.argsort(losses, kind="stable") if gains[i]]
        return [
            {
                "line": i + 1,
                "change": gains[i],
                "gained": losses[i] < 0,
                "source": self.sources[i],
                "reference": self.references[i],
                "before": theirs.lines[i],
                "after": ours.lines[i],
            }
            for i in order[:_SHOWN] + order[_SHOWN:][-_SHOWN:]
        ]

    def sentence_metric(self, system: str) -> str | None:
        """chrF if both have it, since BLEU says little of one sentence."""
        ours, theirs = (self.outputs[name][0].statistics for name in (system, self.baseline))
        return next((m for m in ("chrf", *self.metrics) if m in ours and m in theirs), None)

    def _scored_by(self, metric: str) -> dict[str, list[Output]]:
        return {s: seeds for s, seeds in self.outputs.items() if metric in seeds[0].statistics}

    def _results(self, metric: str) -> Iterator[Result]:
        signatures, estimates = {}, {}
        for system, seeds in self._scored_by(metric).items():
            signatures[system] = seeds[0].signatures[metric]
            statistics = [output.statistics[metric] for output in seeds]
            estimates[system] = Estimate.of(statistics, partial(score_of, metric))
        contrasts = corrected(
            {
                system: Contrast.of(estimates[system], estimates[self.baseline])
                for system, signature in signatures.items()
                if system != self.baseline and signature == signatures.get(self.baseline)
            }
        )
        for system, estimate in estimates.items():
            contrast, first = contrasts.get(system), system == self.baseline
            yield Result(self.name, system, metric, signatures[system], estimate, contrast, first)
