"""How long `nmt status` takes, from its start to its exit, as an experiment grows in three ways."""

import resource
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

from nmt.corpus.files import sha256_of
from nmt.corpus.toy import write_toy_corpus
from nmt.plan.planner import plan_experiment
from nmt.plan.receipts import Receipt
from nmt.plan.store import Store
from nmt.settings.loading import load_experiment

SEEDS = 5
FILES = {"train": 30, "average": 17, "select": 6}  # in a result, as in the example; else 3


def measure(folder: Path) -> dict[str, float]:
    figures = {}
    for runs in (100, 500):
        figures[f"{runs} finished runs, after a new beam (s)"] = _many_runs(
            folder / f"r{runs}", runs
        )
    for files in (500, 2000):
        for kind in ("parallel", "monolingual"):
            project = folder / f"{kind}{files}"
            figures[f"first plan of {files:,} {kind} files (s)"] = _many_files(project, files, kind)
    for depth in (25, 100):
        chain = {f"s{n}": {"start": f"s{n - 1}" if n else None} for n in range(depth + 1)}
        config = _project(folder / f"chain{depth}", systems=chain)
        figures[f"a chain of {depth} `start` systems (s)"] = _status_seconds(config)
    return figures


def _many_runs(folder: Path, runs: int) -> float:
    systems = {f"s{n}": {"training": {"steps": 100 + n}} for n in range(runs // SEEDS)}
    settings: dict[str, Any] = {"seeds": list(range(SEEDS)), "systems": systems}
    experiment = load_experiment(_project(folder, **settings))
    for job in plan_experiment(experiment, sha256_of).jobs.values():  # results with empty files
        (result := Store(experiment.output).result(job.stage, job.key)).mkdir(parents=True)
        for number in range(FILES.get(job.stage, 3)):
            (result / str(number)).touch()
        Receipt.of(job, result, {}).write(result)
        (result / "job.done").touch()
    return _status_seconds(_project(folder, **settings, decoding={"beam": 4}))


def _many_files(folder: Path, count: int, kind: str) -> float:
    """Each monolingual file gets jobs of its own, where parallel ones share theirs."""
    Store(folder / "results").root.mkdir(parents=True)  # so that the hashes are cached
    for number in range(count):
        for language in ("en", "de") if kind == "parallel" else ("de",):
            (folder / f"part{number}.{language}").write_text(f"{language} {number}\n")
    if kind == "parallel":
        return _status_seconds(_project(folder, {"train": {"source": "p*.en", "target": "p*.de"}}))
    data = {"monolingual": {"web": {"target": "p*.de"}}}
    return _status_seconds(_project(folder, data, backtranslation={"monolingual": "web"}))


def _project(folder: Path, data: dict[str, Any] | None = None, **settings: Any) -> Path:
    write_toy_corpus(folder, train=10, held_out=2, monolingual=2)
    sets = {n: {"source": f"{n}.en", "target": f"{n}.de"} for n in ("train", "dev", "test")}
    common = {"output": str(folder / "results"), "languages": {"source": "en", "target": "de"}}
    (folder / "my.yaml").write_text(
        yaml.safe_dump(common | settings | {"data": sets | (data or {})})
    )
    return folder / "my.yaml"


def _status_seconds(config: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "nmt", "status", config], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
