"""What an experiment's store has to show: its comparisons, and its journals."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import numpy as np

from nmt.corpus.lines import read_lines
from nmt.corpus.stored import StoredCorpus
from nmt.plan.jobs import Job
from nmt.plan.plan import Plan, Run
from nmt.plan.store import FORMAT, SCORES, STATISTICS, TRANSLATION, Store
from nmt.report.card import Corpus
from nmt.report.comparison import Comparison, Output
from nmt.report.page import Chart, Page, Points
from nmt.scoring.table import EXPORTED
from nmt.settings.data import DEV
from nmt.settings.decoding import HEADINGS
from nmt.settings.locations import is_url
from nmt.storage import read_json
from nmt.tracking.alarms import alarms
from nmt.tracking.journal import Journal, Record, values_of
from nmt.tracking.pictures import attention_picture


@dataclass(frozen=True)
class Findings:
    store: Store
    plan: Plan
    baseline: str

    def page(self) -> Page:
        firsts = [run for run in self._runs if run.seed == self._runs[0].seed]
        return Page(
            title=self.plan.name,
            comparisons=list(self.comparisons()),
            alarms=alarms(self.store, self.plan),
            settings=_differing({run.system: self.settings(run) for run in firsts}),
            charts=[chart for chart in map(self._chart, ("Updates", "Minutes")) if chart.lines],
            cleaning=self._cleaning(),
            pictures={run.system: found for run in firsts if (found := self._pictures(run))},
            seconds=self.seconds_by_stage(),
        )

    def comparisons(self) -> Iterator[Comparison]:
        """Systems meet where they translate the same text the same way round. Dev comes last."""
        groups: dict[tuple[str, str, bool], dict[str, list[Job]]] = {}
        originals = {}
        for run in self._runs:
            for label, key in run.scores.items():
                job, system = self.plan.jobs[key], run.system
                name, _, checkpoint = label.partition("/")
                if checkpoint == EXPORTED:
                    originals[system := f"{system} ({EXPORTED})"] = run.system
                elif checkpoint:
                    continue
                group = name, job.arguments["test_set"], job.arguments["reverse"]
                groups.setdefault(group, {}).setdefault(system, []).append(job)
        taken: list[str] = []
        for name, folder, reverse in sorted(groups, key=lambda group: group[0] == DEV):
            systems = groups[name, folder, reverse]
            corpus = StoredCorpus(self.store.output / folder)
            outputs = {system: [*map(self._output, jobs)] for system, jobs in systems.items()}
            title = f"{name} ({next(iter(systems))})" if name in taken else name
            taken.append(name)
            texts = corpus.sources(reverse), corpus.references(reverse)[0]
            exports = {system: originals[system] for system in systems if system in originals}
            yield Comparison(title, *texts, outputs, exports)

    def settings(self, run: Run) -> dict[str, Any]:
        """With what the stages chose for `auto`."""
        chosen = values_of(self._records(run.subwords) + self._records(run.train), "params")
        return {
            k: chosen.get(k, v) if v == "auto" else v
            for k, v in run.params.items()
            if k not in ("system", "seed")
        }

    def checkpoint(self, run: Run) -> str | None:
        """The one that was selected. An ensemble has none."""
        return values_of(self._records(run.select), "params").get("selected_checkpoint")

    def corpora(self, keys: Iterable[str]) -> list[Corpus]:
        """All that these jobs go back to, with the data of any teacher or back-translator."""
        found = self.plan.upstream(keys)
        kept = {
            Path(job.arguments["corpus"]).name: self._count(job, "kept")
            for job in found.values()
            if job.stage == "clean"
        }
        return sorted(
            (
                Corpus(job.name, _files(job), self._count(job, "lines"), kept.get(job.key))
                for job in found.values()
                if job.stage == "read"
            ),
            key=lambda corpus: (corpus.kept is None, corpus.name, corpus.files),
        )

    def _count(self, job: Job, name: str) -> int | None:
        return values_of(self._records(job.key), "metrics").get(name)

    @property
    def _runs(self) -> list[Run]:
        return sorted(self.plan.runs, key=lambda run: run.system != self.baseline)

    def _records(self, key: str) -> list[Record]:
        return Journal(self.store.journal(key)).read()

    def _output(self, job: Job) -> Output:
        result = self.store.result(job.stage, job.key)
        lines = read_lines(self.store.output / Path(job.arguments["translation"], TRANSLATION))
        signatures = {
            s["metric"]: s["signature"] for s in read_json(result / SCORES, FORMAT)["scores"]
        }
        return Output(list(lines), dict(np.load(result / STATISTICS)), signatures)

    def _cleaning(self) -> dict[str, dict[str, float]]:
        """Each job's counts. Jobs of one name are numbered."""
        counts, taken = {}, Counter[str]()
        for job in self.plan.jobs.values():
            if job.stage in ("clean", "rescore"):
                taken[job.name] += 1
                name = f"{job.name} ({taken[job.name]})" if taken[job.name] > 1 else job.name
                counts[name] = values_of(self._records(job.key), "metrics")
        return counts

    def seconds_by_stage(self) -> dict[str, list[float]]:
        seconds: dict[str, list[float]] = {}
        for job in self.plan.jobs.values():
            if job.stage != "publish":
                seconds.setdefault(job.stage, []).append(_seconds(self._records(job.key)))
        return dict(sorted(seconds.items(), key=lambda stage: -sum(stage[1])))

    def _chart(self, axis: str) -> Chart:
        metric = self._runs[0].params.get("validation.metric", "bleu")
        curves = ((run.system, self._curve(run, metric, axis)) for run in self._runs)
        lines = [(system, points) for system, points in curves if points]
        return Chart(axis, f"Dev {HEADINGS.get(metric, metric)}", lines)

    def _curve(self, run: Run, metric: str, axis: str) -> Points:
        is_other_direction = self.plan.jobs[run.select].arguments.get("flipped")
        name = f"validation/reverse/{metric}" if is_other_direction else f"validation/{metric}"
        points, minutes = {}, 0.0
        for record in self._records(run.train):
            if record["kind"] == "metrics":
                step, values = record["step"], record["values"]
                minutes = values.get("train/minutes", minutes)
                if name in values:
                    points[step] = step if axis == "Updates" else minutes, values[name]
        return sorted(points.values())

    def _pictures(self, run: Run) -> list[str]:
        latest = {r["number"]: r for r in self._records(run.train) if r["kind"] == "sample"}
        return [attention_picture(sample) for sample in latest.values() if sample["attention"]][:3]


def _files(read: Job) -> list[tuple[str, str]]:
    """Names and checksums. A card is passed on, so it shows no folder and no URL's query."""
    files = [file for part in read.arguments["parts"] for file in part]
    named = []
    for file in [*files, *filter(None, [read.arguments["weights"]])]:
        name = Path(
            urlparse(file["origin"]).path if is_url(file["origin"]) else file["origin"]
        ).name
        named.append((f"{name} ({file['member']})" if file["member"] else name, file["sha256"]))
    return named


def _differing(settings: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """An ensemble has no training, and one architecture lacks another's settings: neither is a
    difference worth a row for each setting."""
    trained = [values for values in settings.values() if "training.optimizer" in values]
    table = {}
    for name in sorted({name for values in settings.values() for name in values}):
        among = trained if any(name in values for values in trained) else [*settings.values()]
        if name.startswith("model."):
            kinds = {values.get("model.architecture") for values in among if name in values}
            among = [values for values in among if values.get("model.architecture") in kinds]
        if len({str(values.get(name)) for values in among}) > 1:
            table[name] = {
                system: values[name] for system, values in settings.items() if name in values
            }
    return table


def _seconds(records: list[Record]) -> float:
    """Over all attempts, each from its start to its last record."""
    steps = pairwise(records)
    return sum(
        after["time"] - before["time"] for before, after in steps if after["kind"] != "start"
    )
