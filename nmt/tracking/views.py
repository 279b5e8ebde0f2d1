"""What MLflow should show, worked out from the journals."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from nmt.plan.plan import Plan, Run, all_runs
from nmt.plan.store import MODEL, Store
from nmt.tracking.journal import Journal, Record, values_of

_STATUS = {"start": "RUNNING", "end": "FINISHED", "failure": "FAILED", "pause": "KILLED"}


class Point(NamedTuple):
    name: str
    step: int
    value: float
    time: float


@dataclass
class RunView:
    experiment: str
    key: str
    name: str
    status: str
    began: float
    ended: float
    params: dict[str, Any]
    tags: dict[str, str]
    curves: list[Point]
    """It only ever grows at its end."""
    scores: dict[str, float] = field(default_factory=dict)
    """Single values, which may be corrected."""
    artifacts: dict[str, str] = field(default_factory=dict)
    samples: list[Record] = field(default_factory=list)
    """It only ever grows at its end, too."""
    model: Path | None = None
    register_as: str | None = None


def views(store: Store, plan: Plan) -> Iterator[RunView]:
    """A run for each system and seed; and in a second experiment, one for every other job."""
    journals = {path.stem: Journal(path).read() for path in sorted(store.journals.glob("*.jsonl"))}
    journals = {key: records for key, records in journals.items() if _has_started(records)}
    current, runs = {run.key for run in plan.runs}, all_runs(store)
    for run in runs:
        if run.train in journals:
            view = _system_view(plan.name, run, journals, superseded=run.key not in current)
            if run.key in current:
                _add_verdicts(view, run, journals.get(plan.publish, []))
                folder = store.result(plan.jobs[run.select].stage, run.select) / MODEL
                view.model = folder if folder.exists() else None
                if run.seed == plan.runs[0].seed:
                    view.register_as = run.params.get("export.register_as")
            yield view

    shown = {run.train for run in runs}
    for key, records in journals.items():
        if key not in shown:
            yield _job_view(f"{plan.name}/stages", key, records, superseded=key not in plan.jobs)


def _has_started(records: list[Record]) -> bool:
    return any(record["kind"] == "start" for record in records)


def _job_view(experiment: str, key: str, records: list[Record], superseded: bool) -> RunView:
    start = [record for record in records if record["kind"] == "start"][-1]
    last = [record for record in records if record["kind"] in _STATUS][-1]
    alarms = dict.fromkeys(record["text"] for record in records if record["kind"] == "alarm")
    versions = {f"version.{package}": v for package, v in start["versions"].items()}
    return RunView(
        experiment=experiment,
        key=key,
        name=f"{start['stage']} {start['name']}",
        status=_STATUS[last["kind"]],
        began=records[0]["time"],
        ended=last["time"],
        params=values_of(records, "params"),
        tags={
            "stage": start["stage"],
            "superseded": str(superseded).lower(),
            **versions,
            **values_of(records, "tags"),
            **({"warning": " ".join(alarms)} if alarms else {}),
        },
        curves=_curves(records),
        scores={"seconds": last["seconds"]} if last["kind"] == "end" else {},
        artifacts=values_of(records, "artifacts"),
        samples=[record for record in records if record["kind"] == "sample"],
    )


def _system_view(
    experiment: str, run: Run, journals: dict[str, list[Record]], superseded: bool
) -> RunView:
    """The training's own view, with what the jobs before and after it add."""
    view = _job_view(experiment, run.key, journals[run.train], superseded)
    view.name, view.scores = run.name, {}
    del view.tags["stage"]
    view.tags |= {"system": run.system, "seed": str(run.seed)}
    view.tags |= {f"sha256.{place}": digest for place, digest in run.checksums.items()}

    for key in (run.subwords, run.select):
        view.params |= values_of(journals.get(key, []), "params")
    # MLflow cannot change a param, so one that is `auto` waits until a stage has chosen it.
    view.params |= {name: value for name, value in run.params.items() if value != "auto"}

    for test_set, key in run.scores.items():
        scores = values_of(journals.get(key, []), "metrics")
        view.scores |= {f"{metric}/{test_set}": value for metric, value in scores.items()}
    unscored = any(key not in journals for key in run.scores.values())
    if view.status == "FINISHED" and unscored and not superseded:
        view.status = "RUNNING"
    view.artifacts["config.yaml"] = _resolved_config(run, view.params)
    return view


def _add_verdicts(view: RunView, run: Run, records: list[Record]) -> None:
    """They are the system's, so each of its seeds shows the same."""
    verdicts = [record["results"] for record in records if record["kind"] == "verdicts"]
    for result in verdicts[-1] if verdicts else ():
        if result["system"] == run.system:
            name = f"{result['metric']}/{result['test_set'].partition(' ')[0]}"
            view.tags[f"verdict.{name}"] = result["verdict"]
            figures = {k: result[k] for k in ("ci", "sd", "difference", "p_corrected")}
            figures["mean"] = result["score"]
            view.scores |= {f"{name}/{k}": v for k, v in figures.items() if v is not None}


def _resolved_config(run: Run, params: dict[str, Any]) -> str:
    config = deepcopy(run.config)
    system = next(iter(config["systems"].values()))
    for name, value in run.params.items():
        if value == "auto" and name in params:
            *sections, setting = name.split(".")
            reduce(getitem, sections, system)[setting] = params[name]
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def _curves(records: list[Record]) -> list[Point]:
    """Each point once: a resumed training repeats the steps since its checkpoint."""
    points: dict[tuple[str, int], Point] = {}
    for record in records:
        if record["kind"] == "metrics":
            for name, value in record["values"].items():
                point = Point(name, record["step"], value, record["time"])
                points.setdefault((name, point.step), point)
    return list(points.values())
