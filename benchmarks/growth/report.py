"""The size of the report, and the time to write it, for 25 and for 100 systems.

Nothing is trained. A real plan is given made-up results of a real run's shape: a test set and dev
of 1,000 lines as long as Multi30k's, 1,000 validations for each system, and attention pictures.
"""

import time
from contextlib import chdir
from dataclasses import asdict
from pathlib import Path
from string import ascii_lowercase
from typing import Any
from unittest.mock import patch

import numpy as np
import yaml

from nmt.corpus.stored import StoredCorpus
from nmt.plan.arguments.evaluation import Publish, Score
from nmt.plan.digests import Digests
from nmt.plan.plan import Plan
from nmt.plan.planner import plan_experiment
from nmt.plan.store import FORMAT, SCORES, STATISTICS, TRANSLATION, Store
from nmt.report.write_up import write_up
from nmt.scoring.scorer import Scorer
from nmt.settings.decoding import Scoring
from nmt.settings.loading import load_experiment
from nmt.storage import write_json
from nmt.tracking.journal import Journal

LINES, VARIANTS, VALIDATIONS = 1000, 6, 1000


class Invented:
    """A test set, and a few translations of each line from which every system takes its own."""

    def __init__(self) -> None:
        self.random = random = np.random.default_rng(0)
        letters = [*ascii_lowercase, *"äöü"]
        self.words = ["".join(random.choice(letters, size)) for size in random.integers(2, 9, 3000)]
        lengths = random.integers(7, 20, LINES)  # 13 words and about 80 bytes a line
        self.sources, self.references = ([*map(self.line, lengths)] for _ in range(2))
        self.variants = [[*map(self.altered, self.references)] for _ in range(VARIANTS)]
        self.scorer = Scorer([self.references], "de", Scoring())
        self.statistics = [*map(self.scorer.statistics, self.variants)]

    def line(self, length: int) -> str:
        return " ".join(self.words[i] for i in self.random.integers(len(self.words), size=length))

    def altered(self, line: str) -> str:
        return " ".join(self.line(1) if self.random.random() < 0.3 else w for w in line.split())

    def write_scores(self, translation: Path, result: Path) -> None:
        picks = [*enumerate(self.random.integers(VARIANTS, size=LINES))]
        text = "".join(f"{self.variants[pick][i]}\n" for i, pick in picks)
        (translation / TRANSLATION).write_text(text, "utf-8")
        statistics: dict[str, Any] = {
            metric: np.array([self.statistics[pick][metric][i] for i, pick in picks])
            for metric in self.scorer.metrics
        }
        np.savez(result / STATISTICS, **statistics)
        scores = [*map(asdict, self.scorer.scores(statistics))]
        write_json(result / SCORES, {"scores": scores}, FORMAT)

    def write_training(self, journal: Journal) -> None:
        final = self.random.normal(35, 2)
        for step in range(100, 100 * VALIDATIONS + 1, 100):
            bleu = final * step / (step + 5000) + self.random.normal(0, 0.2)
            journal.metrics({"train/minutes": step / 30 / final, "validation/bleu": bleu}, step)
        for number in range(3):
            tokens = self.line(18).split()  # subwords
            texts = dict.fromkeys(("source_text", "reference_text", "output_text"), self.line(13))
            weights = self.random.dirichlet([0.3] * len(tokens), len(tokens)).round(2).tolist()
            journal.write(
                "sample", number=number, source=tokens, output=tokens, attention=weights, **texts
            )


def plan_systems(folder: Path, count: int) -> Plan:
    folder.mkdir()
    sets = {
        name: {"source": f"{name}.en", "target": f"{name}.de"} for name in ("train", "dev", "test")
    }
    for file in (file for files in sets.values() for file in files.values()):
        (folder / file).write_text(f"{file}\n")
    systems = {
        f"learning_rate-{n}": {"training": {"learning_rate": n / 10_000}}
        for n in range(1, count + 1)
    }
    config = {"languages": {"source": "en", "target": "de"}, "data": sets, "systems": systems}
    (folder / "my.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return plan_experiment(load_experiment(folder / "my.yaml"), Digests(folder / "digests.json"))


def write_results(store: Store, plan: Plan, invented: Invented) -> None:
    for job in plan.jobs.values():
        store.result(job.stage, job.key).mkdir(parents=True)
    for job in plan.jobs.values():
        result, journal = store.result(job.stage, job.key), Journal(store.journal(job.key))
        journal.start(job.stage, job.name, {})
        match job.stage:
            case "read":
                pairs = zip(invented.sources, invented.references, strict=True)
                StoredCorpus.write(result, ["source", "target"], pairs)
            case "train":
                invented.write_training(journal)
            case "select":
                write_json(result / SCORES, {"scores": []}, FORMAT)
            case "score":
                invented.write_scores(store.output / job.given(Score).translation, result)
        journal.write("end", seconds=0)


def measure(folder: Path) -> dict[str, float]:
    import scipy.special  # noqa: F401  # imported on first use, which the first size would pay for

    figures, invented = {}, Invented()
    for count in (25, 100):
        plan, store = (
            plan_systems(folder / str(count), count),
            Store(folder / str(count) / "results"),
        )
        write_results(store, plan, invented)
        outcomes = plan.jobs[plan.publish].given(Publish).outcomes
        with (
            chdir(store.output),
            patch.object(Journal, "read", autospec=True, side_effect=Journal.read) as read,
        ):
            began = time.process_time()
            page = write_up(store, plan, outcomes, plan.runs[0].system).files[store.report]
            figures[f"CPU seconds to write up {count} systems"] = time.process_time() - began
        store.report.write_text(page, "utf-8")
        figures[f"MB of report for {count} systems"] = store.report.stat().st_size / 1e6
        reads = [call.args[0].path for call in read.call_args_list]
        figures[f"reads of each journal for {count} systems"] = len(reads) / len(set(reads))
    return figures
