"""Collecting a finished experiment's results from its store, for the report and model cards."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

import numpy as np

from nmt.metrics import LOWER_IS_BETTER
from nmt.plan.arguments.base import EvaluationText
from nmt.plan.arguments.evaluation import Publish, Score
from nmt.plan.arguments.training import Select
from nmt.plan.jobs import Job
from nmt.plan.plan import Plan, Run
from nmt.plan.store import FORMAT, LOOKUP, SCORES, STATISTICS, Store, read_translation
from nmt.report.arguments import cleaned_corpus, files_read, filtered_corpus
from nmt.report.card import CorpusSummary
from nmt.report.charts import Chart, Points
from nmt.report.cleaning import cleanings
from nmt.report.comparison import Comparison, Output
from nmt.report.differences import differences
from nmt.report.figures import heading
from nmt.report.histories import MINUTES, VALIDATION, Histories
from nmt.report.page import Page
from nmt.scoring.table import COPY, EXPORTED
from nmt.settings.data import DEV
from nmt.storage import read_json
from nmt.tracking.alarms import alarm_line
from nmt.tracking.journal import Record


class ExperimentResults:
    """Reads an experiment's scores, translations and journals. `baseline` is listed first."""

    def __init__(self, store: Store, plan: Plan, baseline: str) -> None:
        self.store, self.plan, self.histories = store, plan, Histories(store)
        self._runs = sorted(plan.runs, key=lambda run: run.system != baseline)
        # Skip jobs that never ran. For example, a download is not needed if an identical local
        # file has already been read.
        self._jobs = [
            job
            for job in plan.jobs.values()
            if job.stage != "publish"
            and (store.journal(job.key).exists() or store.result(job.stage, job.key).exists())
        ]
        self._publishing = plan.jobs[plan.publish].given(Publish)

    def page(self) -> Page:
        histories = self.histories
        ends = [ended for job in self._jobs if (ended := histories[job.key].ended)]
        lost = len(self._jobs) - len(ends)
        samples: dict[str, list[Record]] = {}
        for run in self._runs:  # only each system's first run contributes samples
            attended = (sample for sample in histories[run.train].samples if sample["attention"])
            samples.setdefault(run.system, [*attended])
        alarms = [alarm_line(job, r) for job in self._jobs for r in histories[job.key].alarms]
        return Page(
            title=self.plan.name,
            comparisons=list(self.comparisons()),
            finished=None if lost else date.fromtimestamp(max(ends)),
            lost_journals=lost,
            alarms=[*alarms, *self._publishing.warnings],
            differences=differences(self._runs, self.plan, histories),
            charts=self._charts(),
            cleanings=list(cleanings(self.plan, histories)),
            samples={system: found for system, found in samples.items() if found},
            jobs=Counter(job.stage for job in self._jobs),
            seconds=self.seconds_by_stage(),
        )

    def comparisons(self) -> Iterator[Comparison]:
        """Yield a comparison for each test set and direction, with the dev sets last."""
        groups: dict[tuple[str, EvaluationText], dict[str, list[Job]]] = {}
        originals = {}
        for run in self._runs:
            for label, key in run.scores.items():
                job, system = self.plan.jobs[key], run.system
                name, _, checkpoint = label.partition("/")
                if checkpoint == EXPORTED:
                    originals[system := f"{system} ({EXPORTED})"] = run.system
                elif checkpoint:
                    continue
                group = name, job.given(Score).test_set
                groups.setdefault(group, {}).setdefault(system, []).append(job)
        outcomes = self._publishing.outcomes
        taken: set[str] = set()
        for name, text in sorted(groups, key=lambda g: g[0] in (DEV, f"{DEV}.{g[1].direction}")):
            systems = groups[name, text]
            located = text.model_copy(update={"folder": self.store.output / text.folder})
            zero_shot = {outcome.system for outcome in outcomes if name in outcome.zero_shot}
            yield Comparison(
                f"{name} ({next(iter(systems))})" if name in taken else name,
                located.sources(),
                located.references()[0],
                {system: [*map(self._output, jobs)] for system, jobs in systems.items()},
                {system: originals[system] for system in systems if system in originals},
                (text.direction.source, text.direction.target),
                frozenset(s for s in systems if originals.get(s, s) in zero_shot),
            )
            taken.add(name)

    def corpora(self, keys: Iterable[str]) -> list[CorpusSummary]:
        """The corpora that these jobs depend on, even through a teacher or back-translation."""
        jobs = self.plan.upstream(keys).values()
        cleaned = {cleaned_corpus(job): job.key for job in jobs if job.stage == "clean"}
        # The count of kept pairs comes from the longest chain of filters. That chain is the
        # system's own, since a helper such as a back-translation model may skip a filter.
        next_filter = {
            filtered_corpus(job): job.key
            for stage in ("exclude", "rescore", "threshold")
            for job in jobs
            if job.stage == stage
        }
        corpora = []
        for job in jobs:
            if job.stage in ("read", "gather"):
                counts = [self.histories[job.key].metrics.get("lines")]
                if job.key in cleaned:
                    last = cleaned[job.key]
                    while last in next_filter:
                        last = next_filter[last]
                    counts.append(self.histories[last].metrics.get("kept"))
                readers = [job.key] if job.stage == "read" else job.inputs
                files = [file for key in readers for file in files_read(self.plan.jobs[key])]
                corpora.append(CorpusSummary(job.name, files, counts))
        return sorted(corpora, key=lambda corpus: (-len(corpus.counts), corpus.name, corpus.files))

    def settings(self, run: Run) -> dict[str, Any]:
        return self.histories.settings(run)

    def seconds_by_stage(self) -> dict[str, list[float]]:
        """The times of the jobs with complete journals, by stage, with the slowest stage first."""
        seconds: dict[str, list[float]] = {job.stage: [] for job in self._jobs}
        for job in self._jobs:
            if (taken := self.histories[job.key].seconds) is not None:
                seconds[job.stage].append(taken)
        return dict(sorted(seconds.items(), key=lambda stage: -sum(stage[1])))

    def _output(self, job: Job) -> Output:
        result = self.store.result(job.stage, job.key)
        lines = read_translation(self.store.output / job.given(Score).translation)
        scores = read_json(result / SCORES, FORMAT)["scores"]
        costs = self.histories[job.given(Score).translation.name].metrics
        return Output(
            lines,
            dict(np.load(result / STATISTICS)),
            {score["metric"]: score["signature"] for score in scores},
            next((score["score"] for score in scores if score["metric"] == COPY), None),
            dict(np.load(result / LOOKUP)) if (result / LOOKUP).exists() else {},
            (costs["model_bytes"], costs["words_per_second"]) if "model_bytes" in costs else None,
        )

    def _charts(self) -> list[Chart]:
        """Chart every run's dev scores against steps and minutes.

        All runs are shown by the baseline's validation metric. In a multilingual experiment, each
        direction gets its own charts.
        """
        metric = self._runs[0].params.get("validation.metric", "bleu")
        has_many = any("multilingual" in run.params for run in self._runs)
        axes: dict[tuple[str, str], list[tuple[str, Points]]] = {}
        for run in self._runs:
            curves, select = self.histories.curves(run), self.plan.jobs[run.select]
            directions = [t.direction for t in select.given(Select).dev] if curves else []
            for direction in directions:
                own = f"{direction}/" if len(directions) > 1 else ""
                scores = sorted(curves.get(f"{VALIDATION}{own}{metric}", {}).items())
                by_steps: Points = [point for point in scores if math.isfinite(point[1])]
                by_minutes = _by_minutes(by_steps, curves.get(MINUTES, {}))
                label = f"Dev {heading(metric)}" + (f", {direction}" if has_many else "")
                for axis, points in (("Steps", by_steps), ("Minutes", by_minutes)):
                    if points:
                        axes.setdefault((axis, label), []).append((run.system, points))
        ceiling = math.inf if metric in LOWER_IS_BETTER else 100
        return [Chart(*labels, lines, ceiling) for labels, lines in axes.items()]


def _by_minutes(points: Points, minutes: dict[int, float]) -> Points:
    """Convert steps to minutes by interpolation, since time is not logged at validation steps."""
    steps, times = np.array(sorted(({0: 0.0} | minutes).items())).T
    return [(float(np.interp(step, steps, times)), y) for step, y in points if step <= steps[-1]]
