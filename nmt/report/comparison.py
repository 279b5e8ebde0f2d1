"""Comparing several systems on one test set: scores, significance, and breakdowns of the scores."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nmt.metrics import LOWER_IS_BETTER
from nmt.report import tsv
from nmt.report.figures import heading
from nmt.scoring.faults import FAULTS, faults_in
from nmt.scoring.scorer import Statistics, score_of
from nmt.scoring.significance import Contrast, Estimate, corrected

# bucket limits in words. Without spaces, two characters count as a word.
_LENGTHS = (0, 10, 20, 30, 50)
_LOW_BLEU = 2  # below it, a handful of matching 4-grams decides which system has the higher BLEU
BANDS = {"no match": 0.0, "50–69%": 0.5, "70–84%": 0.7, "85–99%": 0.85, "exact": 1.0}
"""The fuzzy-match bands of a translation memory, each with its minimum similarity."""


@dataclass(frozen=True)
class Output:
    """One model's translation of the test set, with its statistics and signature by metric."""

    lines: list[str]
    statistics: dict[str, Statistics]
    signatures: dict[str, str]
    copy_score: float | None = None
    """The BLEU of the untranslated source. None if it is too low to be reported."""
    lookup: dict[str, Statistics] = field(default_factory=dict)
    """With a translation memory: each line's `similarity` to its best match and, by metric, the
    statistics of that match taken as the translation."""
    cost: tuple[float, float] | None = None
    """The model's size in bytes and its speed in words per second. None for an external system."""


@dataclass(frozen=True)
class Result:
    """One system's score by one metric, and its contrast with the baseline."""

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

    def row(self) -> dict[str, Any]:
        """As a row of `comparison.tsv`. None stands for a figure that does not apply."""
        estimate, contrast = self.estimate, self.contrast
        return {
            "test_set": self.test_set,
            "system": self.system,
            "metric": self.metric,
            "seeds": len(estimate.scores),
            "score": estimate.mean,
            "ci": estimate.margin,
            "sd": estimate.spread,
            "difference": contrast and contrast.difference,
            "p_value": contrast and contrast.p_sacrebleu,
            "p_sentences": contrast and contrast.p_sentences,
            "p_seeds": contrast and contrast.p_seeds,
            "p_corrected": contrast and contrast.p_corrected,
            "verdict": self.verdict,
            "signature": self.signature,
        }


@dataclass(frozen=True)
class Comparison:
    """All systems' translations of one test set."""

    name: str
    sources: list[str]
    """The source sentences, or empty strings if they are unknown."""
    references: list[str]
    outputs: dict[str, list[Output]]
    """Each system's outputs, one per seed. The first system is the baseline."""
    originals: dict[str, str] = field(default_factory=dict)
    """Maps each export to the system that it was made from."""
    languages: tuple[str, str] = ("", "")
    """The source and target language codes. An unknown one is empty."""
    zero_shot: frozenset[str] = frozenset()
    """The systems that had no training pairs in this direction."""

    @property
    def zero_shot_note(self) -> str:
        """A sentence that names the zero-shot systems, or nothing if there are none."""
        systems = ", ".join(sorted(self.zero_shot))
        return systems and f"Zero-shot, without training pairs in this direction: {systems}."

    @property
    def low_bleu_note(self) -> str:
        """A caution for when BLEU is too low to rank the systems, or else nothing."""
        scores = [result.estimate.mean for result in self.results if result.metric == "bleu"]
        if len(scores) < 2 or max(scores) >= _LOW_BLEU:
            return ""
        return (
            f"Every system has under {_LOW_BLEU} BLEU on {self.name}, so a few matching words "
            "decide the verdicts by BLEU. Compare by chrF, and read the translations."
        )

    @property
    def name_without_direction(self) -> str:
        return self.name.removesuffix(f".{'-'.join(self.languages)}")

    @cached_property
    def costs(self) -> dict[str, tuple[float, float]]:
        """Each system's megabytes and words a second, as means over its seeds, where known."""
        costs = {}
        for system, outputs in self.outputs.items():
            if known := [output.cost for output in outputs if output.cost]:
                sizes, speeds = zip(*known, strict=True)
                costs[system] = fmean(sizes) / 1e6, fmean(speeds)
        return costs

    @property
    def baseline(self) -> str:
        return next(iter(self.outputs))

    @cached_property
    def metrics(self) -> list[str]:
        return list(
            dict.fromkeys(m for seeds in self.outputs.values() for m in seeds[0].statistics)
        )

    @cached_property
    def results(self) -> list[Result]:
        return [result for metric in self.metrics for result in self._results(metric)]

    @cached_property
    def table(self) -> pd.DataFrame:
        """This test set's rows of `comparison.tsv`."""
        return tsv.table_of(map(Result.row, self.results), tsv.COMPARISON)

    @cached_property
    def grid(self) -> pd.DataFrame:
        """The results, by system and metric. None where a system lacks a metric."""
        rows = self.table.assign(result=self.results)
        grid = rows.pivot(index="system", columns="metric", values="result")
        grid = grid.reindex(index=list(self.outputs), columns=self.metrics)
        return grid.where(grid.notna(), None)

    @property
    def signatures(self) -> list[str]:
        distinct = self.table[["metric", "signature"]].drop_duplicates()
        return [f"{heading(row.metric)}: {row.signature}" for row in distinct.itertuples()]

    def against(self, system: str) -> str:
        """The system to compare with: the baseline, or the system that an export was made from."""
        return self.originals.get(system, self.baseline)

    def by_length(self) -> dict[str, dict[str, float]]:
        """Scores by the first metric, for each range of sentence lengths and each system."""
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

    @property
    def copy_score(self) -> float | None:
        return self.outputs[self.baseline][0].copy_score

    @property
    def match_metric(self) -> str:
        return "chrf" if "chrf" in self.metrics else self.metrics[0]

    def by_match(self) -> dict[str, dict[str | None, float]]:
        """Scores by `match_metric`, for each fuzzy-match band and each system.

        Sentences are put into bands by the first system that has a translation memory. In place of
        a system, the key None holds the score of the memory's matches used as translations.
        """
        metric, outputs = self.match_metric, (seeds[0] for seeds in self.outputs.values())
        if not (lookup := next((o.lookup for o in outputs if metric in o.lookup), None)):
            return {}
        bands = np.searchsorted([*BANDS.values()], lookup["similarity"], side="right") - 1
        table: dict[str, dict[str | None, float]] = {}
        for index, name in enumerate(BANDS):
            if (chosen := bands == index).any():
                scores = table[f"{name} ({chosen.sum():,})"] = {
                    system: fmean(score_of(metric, o.statistics[metric][chosen].sum(0)) for o in s)
                    for system, s in self._scored_by(metric).items()
                }
                if index:
                    scores[None] = score_of(metric, lookup[metric][chosen].sum(0))
        return table

    def faults(self) -> dict[str, dict[str, int]]:
        """For each system's first seed, the number of lines with each fault."""
        table, shown = {}, [fault for fault in FAULTS if fault != "copied" or any(self.sources)]
        for system, seeds in self.outputs.items():
            by_line = map(faults_in, seeds[0].lines, self.sources, self.references)
            found = Counter(chain.from_iterable(by_line))
            table[system] = {fault: found[fault] for fault in shown}
        return table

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
        # Holm's correction is applied to exports separately, so that adding an export does not
        # change the verdict of any system.
        contrasts = corrected({s: c for s, c in raw.items() if s not in self.originals})
        contrasts |= corrected({s: c for s, c in raw.items() if s in self.originals})
        for system, estimate in estimates.items():
            contrast, first = contrasts.get(system), system == self.baseline
            yield Result(self.name, system, metric, signatures[system], estimate, contrast, first)
