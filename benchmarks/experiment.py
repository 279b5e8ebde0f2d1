"""Running the whole DAG from a benchmark, as a user would."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from benchmarks.machine import CORES
from nmt import read_results
from nmt.plan.plan import Plan, Run
from nmt.plan.store import Store
from nmt.report.experiment import ExperimentResults
from nmt.scoring.table import SELECTED
from nmt.settings.loading import merge
from nmt.tracking.journal import Journal

TEST = {"source": "test_2016_flickr.en.gz", "target": "test_2016_flickr.de.gz"}
SIDE_BY_SIDE = ("--max-threads=1",)  # a job that wanted both cores would wait for every training


def on_raw_multi30k(multi30k: Path, **changes: Any) -> dict[str, Any]:
    files = {n: {"source": f"{n}.en.gz", "target": f"{n}.de.gz"} for n in ("train", "val")}
    data = {
        "root": str(multi30k / "task1/raw"),
        "train": {"captions": files["train"]},
        "dev": files["val"],
    }
    return merge({"languages": {"source": "en", "target": "de"}, "data": data}, changes)


def write_pairs(stem: Path, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Write two text files, and return their entry for a configuration."""
    files = {"source": f"{stem}.en", "target": f"{stem}.de"}
    stem.parent.mkdir(parents=True, exist_ok=True)
    with (
        Path(files["source"]).open("w", encoding="utf-8") as source,
        Path(files["target"]).open("w", encoding="utf-8") as target,
    ):
        for pair in pairs:
            source.write(f"{pair[0]}\n")
            target.write(f"{pair[1]}\n")
    return files


def start(config: dict[str, Any], folder: Path, *arguments: str) -> subprocess.Popen[bytes]:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    command = [sys.executable, "-m", "nmt", "run", "config.yaml", f"--cores={CORES}", *arguments]
    with (folder / "log").open("wb") as log:
        return subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)


def finish(process: subprocess.Popen[bytes], folder: Path) -> Store:
    if process.wait():
        raise SystemExit(f"The run failed. See {folder / 'log'}.")
    return Store(folder / "results")


def run(config: dict[str, Any], folder: Path, *arguments: str) -> Store:
    return finish(start(config, folder, *arguments), folder)


def findings(store: Store) -> ExperimentResults:
    return ExperimentResults(store, Plan.load(store), "baseline")


def curve(store: Store, run: Run, name: str) -> list[float]:
    records = Journal(store.journal(run.train)).read()
    return [record["values"][name] for record in records if name in record.get("values", ())]


def scores(store: Store, metric: str) -> dict[tuple[str, str], float]:
    """By system and test set."""
    table = read_results(store.output).scores
    rows = table[(table.checkpoint == SELECTED) & (table.metric == metric)]
    return {(row.system, row.test_set): row.score for row in rows.itertuples()}


def bleu(store: Store) -> dict[tuple[str, str], float]:
    return scores(store, "bleu")
