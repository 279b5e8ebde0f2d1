"""The CPU time and memory of the relay to MLflow, beside a training of a million steps."""

import time
import tracemalloc
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

from nmt.corpus.files import sha256_of
from nmt.corpus.toy import write_toy_corpus
from nmt.plan.plan import Plan
from nmt.plan.planner import plan_experiment
from nmt.plan.store import Store
from nmt.settings.loading import load_experiment
from nmt.tracking.alarms import alarms
from nmt.tracking.journal import Journal
from nmt.tracking.relay import Relay
from nmt.tracking.sync_state import is_up_to_date

STEPS, EVERY, CURVES = 1_000_000, 20, 17
CONFIG = """
languages: {source: en, target: de}
data:
  train: {source: train.en, target: train.de}
  dev: {source: dev.en, target: dev.de}
"""


def measure(folder: Path) -> dict[str, float]:
    store, plan = _planned(folder)
    journal, relay = Journal(store.journal(plan.runs[0].train)), Relay(store)
    journal.start("train", plan.runs[0].name, {})
    # With the end of each curve in MLflow, the relay reads the other points but sends none.
    _log(journal, range(STEPS, STEPS + 1))
    relay.tick()
    _log(journal, range(EVERY, STEPS, EVERY))
    figures = {"catching up on the whole journal, without sending (s)": _seconds(relay.tick)}
    figures["idle tick (s)"] = _seconds(relay.tick)
    _log(journal, range(STEPS + EVERY, STEPS + 11 * EVERY, EVERY))
    figures["tick with 200 new steps (s)"] = _seconds(relay.tick)
    figures["first sync of a new relay (s)"] = _seconds(Relay(store).sync)
    figures["checking that MLflow is up to date (s)"] = _seconds(lambda: is_up_to_date(store, plan))
    figures["finding the alarms (s)"] = _seconds(lambda: alarms(store, plan))

    tracemalloc.start()
    Relay(store).sync()
    figures["peak memory of a new relay (MB)"] = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return figures | {"journal (MB)": store.journal(plan.runs[0].train).stat().st_size / 1e6}


def _planned(folder: Path) -> tuple[Store, Plan]:
    write_toy_corpus(folder, train=10, held_out=2, monolingual=0)
    (folder / "config.yaml").write_text(CONFIG)
    with chdir(folder):
        experiment = load_experiment(folder / "config.yaml")
    store, plan = Store(experiment.output), plan_experiment(experiment, sha256_of)
    plan.save(store)
    return store, plan


def _log(journal: Journal, steps: range) -> None:
    for step in steps:
        journal.metrics({f"train/curve{i}": 1 / (step + i) for i in range(CURVES)}, step)
        journal.progress(f"50%, 1:00:00 left, step {step:,}, epoch 1.0, loss 2.00, 9,000 tokens/s")


def _seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began
