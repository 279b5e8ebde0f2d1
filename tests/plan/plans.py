"""Plans of experiments whose files need not exist. Files of one name have one content."""

import hashlib
from collections import Counter
from pathlib import Path

from nmt.plan.planner import plan_experiment
from nmt.plan.receipts import Receipt
from nmt.plan.store import Store
from nmt.settings.experiment import Experiment
from nmt.settings.loading import merge
from nmt.settings.system import System

BASE = {
    "languages": {"source": "en", "target": "de"},
    "data": {
        "train": {"a": {"source": "a.en", "target": "a.de"}},
        "dev": {"source": "d.en", "target": "d.de"},
        "test": {"t": {"source": "t.en", "target": "t.de"}},
        "monolingual": {"m": {"source": "m.en", "target": "m.de"}},
    },
}
BACKTRANSLATED = {"backtranslation": {"monolingual": ["m"], "shards": 2}}
OPPOSITE = {"languages": {"source": "de", "target": "en"}}


def by_name(path):
    return hashlib.sha256(path.name.encode()).hexdigest()


def plan(folder=Path("nowhere"), /, **systems):
    parsed = {name: System(**merge(BASE, changes)) for name, changes in systems.items()}
    experiment = Experiment("x", folder, None, [1], System(**BASE).languages, parsed, folder)
    return plan_experiment(experiment, by_name)


def of_the_first_release(folder, key="0" * 16):
    """The output folder, with a training that the first release finished."""
    Receipt("baseline.seed1", {"seed": 1}).write(Store(folder).result("train", key))
    return folder


def new_jobs(before, after):
    return Counter(job.stage for key, job in after.jobs.items() if key not in before.jobs)


def trainings(planned):
    return {j.name: j.arguments for j in planned.jobs.values() if j.stage == "train"}
