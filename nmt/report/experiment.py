"""What a finished experiment's store has to show: its comparisons, and its jobs' histories."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from nmt.corpus.lines import read_lines
from nmt.corpus.stored import StoredCorpus
from nmt.plan.jobs import Job
from nmt.plan.plan import Plan, Run
from nmt.plan.store import FORMAT, SCORES, STATISTICS, TRANSLATION, Store
from nmt.report.arguments import cleaned_corpus, files_read, scored
from nmt.report.card import Corpus
from nmt.report.charts import Chart, Points
from nmt.report.cleaning import cleanings
from nmt.report.comparison import Comparison, Output
from nmt.report.differences import differences
from nmt.report.figures import heading
from nmt.report.histories import MINUTES, VALIDATION, Histories
from nmt.report.page import Page
from nmt.scoring.metrics import LOWER_IS_BETTER
from nmt.scoring.table import EXPORTED
from nmt.settings.data import DEV
from nmt.storage import read_json
from nmt.tracking.alarms import alarm_line


class Findings:
    def __init__(self, store: Store, plan: Plan, baseline: str) -> None:
        self.store, self.plan, self.histories = store, plan, Histories(store, plan)
        self._runs = sorted(plan.runs, key=lambda run: run.system != baseline)
        self._jobs = [job for job in plan.jobs.values() if job.stage != "publish"]

    def page(self) -> Page:
        histories = self.histories
        ends = [ended for job in self._jobs if (ended := histories[job.key].ended)]
        lost = len(self._jobs) - len(ends)
        samples = {
            run.system: [sample for sample in histories[run.train].samples if sample["attention"]]
            for run in self._runs
            if run.seed == self._runs[0].seed
        }
        return Page(
            title=self.plan.name,
            comparisons=list(self.comparisons()),
            finished=None if lost else date.fromtimestamp(max(ends)),
            lost_journals=lost,
            alarms=[alarm_line(job, r) for job in self._jobs for r in histories[job.key].alarms],
            differences=differences(self._runs, self.plan, histories),
            charts=self._charts(),
            cleanings=list(cleanings(self.plan, histories)),
            samples={system: found for system, found in samples.items() if found},
            jobs=Counter(job.stage for job in self._jobs),
            seconds=self.seconds_by_stage(),
        )

    def comparisons(self) -> Iterator[Comparison]:
        """One for each text and direction that systems were scored on. Dev comes last."""
        groups: dict[tuple[str, Path, bool], dict[str, list[Job]]] = {}
        originals, languages = {}, {}
        for run in self._runs:
            for label, key in run.scores.items():
                job, system = self.plan.jobs[key], run.system
                name, _, checkpoint = label.partition("/")
                if checkpoint == EXPORTED:
                    originals[system := f"{system} ({EXPORTED})"] = run.system
                elif checkpoint:
                    continue
                group = name, scored(job).test_set, scored(job).reverse
                groups.setdefault(group, {}).setdefault(system, []).append(job)
                languages[system] = self.histories.languages(run)
        taken: set[str] = set()
        for name, folder, reverse in sorted(groups, key=lambda group: group[0] == DEV):
            systems = groups[name, folder, reverse]
            corpus, first = StoredCorpus(self.store.output / folder), next(iter(systems))
            yield Comparison(
                f"{name} ({first})" if name in taken else name,
                corpus.sources(reverse),
                corpus.references(reverse)[0],
                {system: [*map(self._output, jobs)] for system, jobs in systems.items()},
                {system: originals[system] for system in systems if system in originals},
                languages[first],
            )
            taken.add(name)

    def corpora(self, keys: Iterable[str]) -> list[Corpus]:
        """The corpora that these jobs go back to, with those of any teacher or back-translator."""
        jobs = self.plan.upstream(keys).values()
        cleaned = {cleaned_corpus(job): job.key for job in jobs if job.stage == "clean"}
        corpora = []
        for job in jobs:
            if job.stage == "read":
                counts = [self.histories[job.key].metrics.get("lines")]
                if job.key in cleaned:
                    counts.append(self.histories[cleaned[job.key]].metrics.get("kept"))
                corpora.append(Corpus(job.name, files_read(job), counts))
        return sorted(corpora, key=lambda corpus: (-len(corpus.counts), corpus.name, corpus.files))

    def settings(self, run: Run) -> dict[str, Any]:
        return self.histories.settings(run)

    def seconds_by_stage(self) -> dict[str, list[float]]:
        """The time of each job whose journal is whole. The slowest stage comes first."""
        seconds: dict[str, list[float]] = {job.stage: [] for job in self._jobs}
        for job in self._jobs:
            if (taken := self.histories[job.key].seconds) is not None:
                seconds[job.stage].append(taken)
        return dict(sorted(seconds.items(), key=lambda stage: -sum(stage[1])))

    def _output(self, job: Job) -> Output:
        result = self.store.result(job.stage, job.key)
        lines = read_lines(self.store.output / scored(job).translation / TRANSLATION)
        signatures = {
            s["metric"]: s["signature"] for s in read_json(result / SCORES, FORMAT)["scores"]
        }
        return Output(list(lines), dict(np.load(result / STATISTICS)), signatures)

    def _charts(self) -> list[Chart]:
        """The baseline's validation metric for every run, by updates and by minutes."""
        metric = self._runs[0].params.get("validation.metric", "bleu")
        axes: dict[str, list[tuple[str, Points]]] = {}
        for run in self._runs:
            curves = self.histories.curves(run)
            scores = sorted(curves.get(VALIDATION + metric, {}).items())
            by_updates: Points = [point for point in scores if math.isfinite(point[1])]
            by_minutes = _by_minutes(by_updates, curves.get(MINUTES, {}))
            for axis, points in (("Updates", by_updates), ("Minutes", by_minutes)):
                if points:
                    axes.setdefault(axis, []).append((run.system, points))
        ceiling = math.inf if metric in LOWER_IS_BETTER else 100
        return [Chart(x, f"Dev {heading(metric)}", lines, ceiling) for x, lines in axes.items()]


def _by_minutes(points: Points, minutes: dict[int, float]) -> Points:
    """The time is logged at other steps than validation's, so it is interpolated."""
    steps, times = np.array(sorted(({0: 0.0} | minutes).items())).T
    return [(float(np.interp(step, steps, times)), y) for step, y in points if step <= steps[-1]]
