"""Several systems' translations of one test set."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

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
        ranges, table = np.searchsorted(_LENGTHS, lengths).clip(1) - 1, {}
        for index in np.unique(ranges):
            upper = f"–{_LENGTHS[index + 1]}" if index + 1 < len(_LENGTHS) else "+"
            table[f"{_LENGTHS[index] + 1}{upper} ({(ranges == index).sum():,})"] = {
                system: float(
                    np.mean(
                        [
                            score_of(metric, o.statistics[metric][ranges == index].sum(0))
                            for o in seeds
                        ]
                    )
                )
                for system, seeds in self.outputs.items()
                if metric in seeds[0].statistics
            }
        return table

    def faults(self) -> dict[str, dict[str, int]]:
        """Lines with each fault, by system, for its first seed."""
        table = {}
        for system, seeds in self.outputs.items():
            found = [
                f
                for line in map(faults_in, seeds[0].lines, self.sources, self.references)
                for f in line
            ]
            table[system] = {fault: found.count(fault) for fault in FAULTS}
        return table

    def changes(self, system: str) -> list[dict[str, Any]]:
        """The sentences that gained and lost most against the baseline, the best first."""
        ours, theirs = self.outputs[system][0], self.outputs[self.baseline][0]
        metric = self.sentence_metric(system)
        if metric is None:
            return []
        pairs = zip(ours.statistics[metric], theirs.statistics[metric], strict=True)
        gains = np.array([score_of(metric, one) - score_of(metric, other) for one, other in pairs])
        order = [
            i
            for i in np.argsort(gains if metric in LOWER_IS_BETTER else -gains, kind="stable")
            if gains[i]
        ]
        return [
            {
                "line": i + 1,
                "change": gains[i],
                "gained": (gains[i] < 0) == (metric in LOWER_IS_BETTER),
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

    def _results(self, metric: str) -> list[Result]:
        scored = {
            name: seeds for name, seeds in self.outputs.items() if metric in seeds[0].statistics
        }
        signatures = {name: seeds[0].signatures[metric] for name, seeds in scored.items()}
        estimates = {
            name: Estimate.of(
                [output.statistics[metric] for output in seeds], partial(score_of, metric)
            )
            for name, seeds in scored.items()
        }
        alike = (
            n
            for n in scored
            if n != self.baseline and signatures[n] == signatures.get(self.baseline)
        )
        contrasts = corrected(
            {n: Contrast.of(estimates[n], estimates[self.baseline]) for n in alike}
        )
        return [
            Result(
                self.name,
                n,
                metric,
                signatures[n],
                estimates[n],
                contrasts.get(n),
                n == self.baseline,
            )
            for n in scored
        ]
