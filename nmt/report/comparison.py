"""Several systems' translations of one test set."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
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
    originals: dict[str, str] = field(default_factory=dict)
    """By export, the system that it was made from."""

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

    def against(self, system: str) -> str:
        return self.originals.get(system, self.baseline)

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
        table, shown = {}, [fault for fault in FAULTS if fault != "copied" or any(self.sources)]
        for system, seeds in self.outputs.items():
            by_line = map(faults_in, seeds[0].lines, self.sources, self.references)
            found = Counter(chain.from_iterable(by_line))
            table[system] = {fault: found[fault] for fault in shown}
        return table

    def changes(self, system: str, gained: bool) -> list[dict[str, Any]]:
        """The sentences that gained most, or lost most, the largest change first."""
        ours, theirs = self.outputs[system][0], self.outputs[self.against(system)][0]
        metric = self.sentence_metric(system)
        if metric is None:
            return []
        pairs = zip(ours.statistics[metric], theirs.statistics[metric], strict=True)
        gains = np.array([score_of(metric, one) - score_of(metric, other) for one, other in pairs])
        sizes = -gains if (metric in LOWER_IS_BETTER) == gained else gains
        order = [i for i in np.argsort(-sizes, kind="stable") if sizes[i] > 0]
        return [
            {
                "line": i + 1,
                "change": gains[i],
                "source": self.sources[i],
                "reference": self.references[i],
                "before": theirs.lines[i],
                "after": ours.lines[i],
            }
            for i in order[:_SHOWN]
        ]

    def sentence_metric(self, system: str) -> str | None:
        """chrF if both have it, since BLEU says little of one sentence."""
        ours, theirs = (self.outputs[name][0].statistics for name in (system, self.against(system)))
        return next((m for m in ("chrf", *self.metrics) if m in ours and m in theirs), None)

    def _scored_by(self, metric: str) -> dict[str, list[Output]]:
        return {s: seeds for s, seeds in self.outputs.items() if metric in seeds[0].statistics}

    def _results(self, metric: str) -> Iterator[Result]:
        signatures, estimates = {}, {}
        for system, seeds in self._scored_by(metric).items():
            signatures[system] = seeds[0].signatures[metric]
            statistics = [output.statistics[metric] for output in seeds]
            estimates[system] = Estimate.of(statistics, partial(score_of, metric))
        raw = {
            system: Contrast.of(estimates[system], estimates[self.against(system)])
            for system, signature in signatures.items()
            if system != self.baseline and signature == signatures.get(self.against(system))
        }
        # Exports answer another question, so adding one changes no system's verdict.
        contrasts = corrected({s: c for s, c in raw.items() if s not in self.originals})
        contrasts |= corrected({s: c for s, c in raw.items() if s in self.originals})
        for system, estimate in estimates.items():
            contrast, first = contrasts.get(system), system == self.baseline
            yield Result(self.name, system, metric, signatures[system], estimate, contrast, first)
