"""Views: what each MLflow run should contain, computed from the plan and the journals."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nmt.plan.plan import Plan, Run, all_runs
from nmt.plan.receipts import Receipt, wrong_sizes
from nmt.plan.store import MODEL, Store
from nmt.tracking.history import History, read_histories
from nmt.tracking.journal import Record, metric_name

BASELINE = "baseline"
"""The tag that names the system against which a run's differences and p-values are computed."""
_FIGURES = {"score": "mean"} | {name: name for name in ("ci", "sd", "difference", "p_corrected")}


@dataclass
class RunView:
    """The desired content of one MLflow run, which shows either a job or a system with one seed."""

    experiment: str
    key: str
    name: str
    superseded: bool
    """Whether the latest plan no longer has this run."""
    history: History = field(repr=False)
    """The history of the job, or for a system that of its training job."""
    status: str
    params: dict[str, Any] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    has_curves: bool = True
    """Whether the run gets the metrics and samples of its history's journal."""
    scores: dict[str, float] = field(default_factory=dict)
    """The model's scores. A changed score means that the model or the test set has changed."""
    figures: dict[str, float] = field(default_factory=dict)
    """Other scalar metrics. These may change, as a p-value does when a system is added."""
    is_settled: bool = False
    """Whether the view has all its scores and verdicts. If so, any others in MLflow are stale."""
    artifacts: dict[str, str] = field(default_factory=dict)
    planned: Run | None = field(default=None, repr=False)
    """The system and seed from the plan. None for the view of a job."""
    selected_at: float | None = None
    """The start time of the `select` job, which distinguishes a redone model from the old one."""
    model: Path | None = None
    register_as: str | None = None


def experiment_names(plan: Plan) -> tuple[str, str]:
    """The names of the two MLflow experiments: one with a run per system and seed, one per job."""
    return plan.name, f"{plan.name}/stages"


def views(
    store: Store, plan: Plan, histories: dict[str, History] | None = None
) -> Iterator[RunView]:
    """The views of all systems and then of all jobs that have started in an output folder."""
    histories = read_histories(store) if histories is None else histories
    systems = _Systems(store, plan, histories)
    runs = {run.key: run for run in (*all_runs(store), *plan.runs)}.values()
    yield from (systems.view(run) for run in runs if run.train in histories)

    trainings = {run.train for run in runs}
    uses = Counter((job.stage, job.name) for job in plan.jobs.values())
    for key, history in histories.items():
        job, stage = plan.jobs.get(key), history.start["stage"]
        name = job.name if job else history.start["name"]
        name = f"{name} ({key[:6]})" if job and uses[stage, name] > 1 else name
        view = _job_view(experiment_names(plan)[1], key, f"{stage} {name}", not job, history)
        view.tags["stage"] = stage
        view.has_curves = key not in trainings  # the system's run has them
        view.figures = {"seconds": history.seconds} if history.status == "FINISHED" else {}
        yield view


def _job_view(experiment: str, key: str, name: str, superseded: bool, history: History) -> RunView:
    tags = {f"version.{package}": v for package, v in history.start["versions"].items()}
    tags |= history.values["tags"]
    if history.alarms:
        tags["warning"] = " ".join(history.alarms)
    view = RunView(experiment, key, name, superseded, history, history.status, tags=tags)
    view.params, view.artifacts = {**history.values["params"]}, {**history.values["artifacts"]}
    return view


class _Systems:
    """Builds a system's view from its training job, plus params and scores from related jobs."""

    def __init__(self, store: Store, plan: Plan, histories: dict[str, History]) -> None:
        self._store, self._plan, self._histories = store, plan, histories
        self._current = {run.key for run in plan.runs}
        published = histories.get(plan.publish)
        self._verdicts, self._baselines = defaultdict(list), {}
        for row in (published and published.verdicts) or ():
            self._verdicts[row["system"].partition(" (")[0]].append(row)
            if row["verdict"] == "baseline":
                self._baselines[row["test_set"]] = row["system"]

    def view(self, run: Run) -> RunView:
        training, superseded = self._histories[run.train], run.key not in self._current
        view = _job_view(self._plan.name, run.key, run.name, superseded, training)
        view.planned = run
        view.tags |= {"system": run.system, "seed": str(run.seed)}
        view.tags |= {f"sha256.{place}": digest for place, digest in run.checksums.items()}

        selection = self._after(training, run.select)
        for history in filter(None, (self._histories.get(run.subwords), selection)):
            view.params |= history.values["params"]
        # MLflow params are immutable, so an `auto` value is not sent until a stage has resolved it.
        view.params |= {name: value for name, value in run.params.items() if value != "auto"}
        if selection:
            view.selected_at = selection.began
            view.model = _intact_model(self._store.result(selection.start["stage"], run.select))

        unscored = self._add_scores(view, run)
        if not superseded:
            if view.status == "FINISHED" and not all(map(self._has_result, unscored)):
                view.status = "RUNNING"
            if run.seed == self._plan.runs[0].seed:
                view.register_as = _registered_name(run)
            if self._verdicts and self._after(training, self._plan.publish):
                # A system may have one model per direction, so keep only this run's test sets.
                rows = self._verdicts[run.system]
                own = [row for row in rows if row["test_set"].partition(" ")[0] in run.scores]
                _add_verdicts(view, own, self._baselines)
                view.is_settled = not unscored
        return view

    def _add_scores(self, view: RunView, run: Run) -> list[str]:
        """Add the run's scores to the view, and return the keys of the jobs that have none yet."""
        unscored = []
        for test_set, key in run.scores.items():
            history = self._after(view.history, key)
            scores = history.values["metrics"] if history else {}
            view.scores |= {metric_name(f"{m}/{test_set}"): score for m, score in scores.items()}
            unscored += [] if scores else [key]
        return unscored

    def _after(self, training: History, key: str) -> History | None:
        """The history of a job that runs after a training, such as `select` or `score`.

        None if the job has not started, or if its journal dates from before the training was redone
        and its result is gone.
        """
        history = self._histories.get(key)
        is_left_over = history and history.status_time < training.began
        return None if is_left_over and not self._has_result(key) else history

    def _has_result(self, key: str) -> bool:
        job = self._plan.jobs.get(key)
        return job is not None and self._store.result(job.stage, key).exists()


def _registered_name(run: Run) -> str | None:
    """The name in the model registry. A system with a model per direction appends the direction."""
    name, direction = run.params.get("export.register_as"), run.params.get("direction")
    return f"{name}.{direction}" if name and direction else name


def _intact_model(result: Path) -> Path | None:
    """A result's model folder. None if it is missing or damaged, so that it is not uploaded."""
    receipt = Receipt.read(result)
    sizes = (receipt and receipt.sizes) or {}
    is_damaged = any(name.startswith(f"{MODEL}/") for name in wrong_sizes(result, sizes))
    return result / MODEL if (result / MODEL).exists() and not is_damaged else None


def _add_verdicts(view: RunView, rows: list[Record], baselines: dict[str, str]) -> None:
    """Add a system's and its export's rows of `comparison.tsv` to a view. All seeds share them."""
    for row in rows:
        export = row["system"].partition(" (")[2].removesuffix(")")
        parts = row["metric"], row["test_set"].partition(" ")[0], export
        name = metric_name("/".join(filter(None, parts)))
        view.tags[f"verdict.{name}"] = row["verdict"]
        for column, figure in _FIGURES.items():
            if row[column] is not None and not math.isnan(row[column]):
                view.figures[f"{name}/{figure}"] = row[column]
    if compared := {baselines[row["test_set"]] for row in rows if row["test_set"] in baselines}:
        view.tags[BASELINE] = " ".join(sorted(compared))
