"""Matching a view to an existing MLflow run, and naming runs.

MLflow cannot delete a metric. A run with a value that no longer applies is therefore marked as
superseded, and the view gets a new run.
"""

import math
import re
from typing import Any

from nmt.tracking.views import BASELINE, RunView

KEY, SUPERSEDED, SELECTED_AT, NAME = "nmt.key", "superseded", "nmt.selected_at", "nmt.name"
_MARKED = re.compile(r"superseded: (.*) \(\w{6}\)", re.DOTALL)


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def is_active(run: Any) -> bool:
    """False for a run that the user has deleted."""
    return run.info.lifecycle_stage != "deleted"


def is_superseded(run: Any) -> bool:
    return run.data.tags.get(SUPERSEDED) == "true"


def is_same_value(shown: float | None, value: float) -> bool:
    """Whether MLflow's value equals ours, allowing for rounding and for how it stores infinity."""
    if shown is None:
        return False
    return not math.isfinite(value) or math.isclose(shown, value, rel_tol=1e-6)


def has_same_history(run: Any, view: RunView) -> bool:
    """Whether an MLflow run shows the same execution of its jobs as the view does.

    `nmt redo` runs a job again under the same key, so the start times are compared.
    """
    selected_at = run.data.tags.get(SELECTED_AT)
    if selected_at and view.selected_at and selected_at != str(view.selected_at):
        return False
    return run.info.start_time == milliseconds(view.history.began)


def run_for(view: RunView, runs: list[Any]) -> Any | None:
    """Choose the run to update among `runs`, which have the view's key. None if none is usable."""

    def fits(run: Any) -> bool:
        stays_deleted = not is_active(run) and not is_superseded(run)
        return has_same_history(run, view) and (stays_deleted or not _is_outdated(run, view))

    def preference(run: Any) -> tuple[bool, bool, int]:
        shown = run.data.metrics
        agreeing = sum(is_same_value(shown.get(name), v) for name, v in view.scores.items())
        return not is_superseded(run), is_active(run), agreeing

    return max(filter(fits, runs), key=preference, default=None)


def _is_outdated(run: Any, view: RunView) -> bool:
    """Whether an MLflow run holds a metric that is out of date, so that the view needs a new run.

    That is a score whose value has changed, a metric that the view no longer has, or a difference
    from another baseline.
    """
    shown = run.data.metrics
    if any(name in shown and not is_same_value(shown[name], v) for name, v in view.scores.items()):
        return True
    if not view.is_settled:
        return False
    expected = view.scores | view.figures
    prefixes = tuple({f"{name.partition('/')[0]}/" for name in expected})
    single = (metric.key for metric in run.data.to_proto().metrics if metric.step == 0)
    figures = [name for name in single if name.startswith(prefixes)]  # and not a plugin's curves
    has_other_baseline = run.data.tags.get(BASELINE) not in (None, view.tags.get(BASELINE))
    return any(
        name not in expected or (has_other_baseline and name.endswith("/difference"))
        for name in figures
    )


def name_for(run: Any, name: str | None, superseded: bool) -> str:
    """The name that an MLflow run should have, with a prefix if it is superseded.

    The run keeps its current name if `name` is None, or if the user has renamed it in MLflow.
    """
    marked = _MARKED.fullmatch(run.info.run_name)
    plain = marked[1] if marked else run.info.run_name
    given = run.data.tags.get(NAME)  # the first release set no such tag
    if name and (plain == given if given else name.startswith(plain)):
        plain = name
    return f"superseded: {plain} ({run.info.run_id[:6]})" if superseded else plain
