"""The time that checking a finished output folder adds to planning, by the number of runs."""

import time
from pathlib import Path

import yaml

from nmt.corpus.files import sha256_of
from nmt.corpus.toy import write_toy_corpus
from nmt.plan.plan import Plan
from nmt.plan.planner import plan_experiment
from nmt.plan.receipts import Receipt
from nmt.plan.store import Store
from nmt.plan.survey import Survey
from nmt.settings.loading import load_experiment

SEEDS = 5
FILES = {"train": 30, "average": 17, "select": 6}  # in a result, as in the example; else 3


def measure(folder: Path) -> dict[str, float]:
    """CPU seconds to find the due jobs when all is to be published again, the worst case."""
    figures = {}
    for runs in (100, 500):
        plan, store = _finished(folder / str(runs), runs)
        began = time.process_time()
        due = Survey(plan, store, plan.jobs[plan.publish]).due(publish_again=True)
        figures[f"checking the results of {runs} runs, seconds"] = time.process_time() - began
        assert list(due) == [plan.publish]
    return figures


def _finished(folder: Path, runs: int) -> tuple[Plan, Store]:
    """An output folder whose results have receipts, and empty files."""
    write_toy_corpus(folder, train=10, held_out=2, monolingual=2)
    sets = {name: {"source": f"{name}.en", "target": f"{name}.de"} for name in ("train", "dev")}
    settings = {
        "output": str(folder / "results"),
        "languages": {"source": "en", "target": "de"},
        "data": {"root": str(folder), **sets, "test": {"source": "test.en", "target": "test.de"}},
        "seeds": list(range(SEEDS)),
        "systems": {f"s{n}": {"training": {"steps": 100 + n}} for n in range(runs // SEEDS)},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(settings))
    experiment = load_experiment(folder / "config.yaml")
    plan, store = plan_experiment(experiment, sha256_of), Store(experiment.output)
    for job in plan.jobs.values():
        (result := store.result(job.stage, job.key)).mkdir(parents=True)
        for number in range(FILES.get(job.stage, 3)):
            (result / str(number)).touch()
        Receipt.of(job, result, {}).write(result)
        (result / "job.done").touch()
    return plan, store
