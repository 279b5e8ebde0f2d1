"""`nmt.read_results`: an output folder as pandas DataFrames, for notebooks."""

import warnings
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from nmt.errors import UserError, listing
from nmt.plan.plan import Plan, Run
from nmt.plan.store import Store
from nmt.report import tsv
from nmt.report.histories import Histories

_CURVES: tsv.Columns = {"system": str, "seed": int, "metric": str, "step": int, "value": float}


class Results:
    """The tables of a finished experiment. Join them on `system` and, where present, `seed`."""

    scores: pd.DataFrame
    """`scores.tsv`: a row for each system, seed, checkpoint, test set and metric."""
    comparison: pd.DataFrame
    """`comparison.tsv`: a row for each test set, system and metric, with its verdict."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.scores = tsv.read_tsv(store.scores, tsv.SCORES)
        self.comparison = tsv.read_tsv(store.comparison.with_suffix(".tsv"), tsv.COMPARISON)
        self._read_at = store.scores.stat().st_mtime_ns

    def __repr__(self) -> str:
        return f"<Results of {self._store.output}: scores, comparison, curves, settings>"

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Every point of the training curves: `system`, `seed`, `metric`, `step` and `value`.

        A system with a model for each direction has curves such as `train/es-aym/loss`.
        """
        plan, histories = self._plan_and_histories
        rows = [
            (run.system, run.seed, _with_direction(name, run), *point)
            for run in plan.runs
            for name, points in histories.curves(run).items()
            for point in sorted(points.items())
        ]
        return pd.DataFrame(rows, columns=list(_CURVES)).astype(_CURVES)

    @cached_property
    def settings(self) -> pd.DataFrame:
        """A row for each system and seed, and a column for each setting, with `auto` resolved.

        Where a system's separate models differ, the cell is a dict of the values by direction.
        """
        plan, histories = self._plan_and_histories
        models: dict[tuple[str, int], list[dict[str, Any]]] = {}
        for run in plan.runs:
            models.setdefault((run.system, run.seed), []).append(histories.settings(run))
        rows = ({"system": s, "seed": seed} | _merged(found) for (s, seed), found in models.items())
        return pd.DataFrame(rows)

    @cached_property
    def _plan_and_histories(self) -> tuple[Plan, Histories]:
        """Load the plan and its journals, after checking that this plan produced the scores."""
        store = self._store
        if not store.plan.exists():
            raise UserError(
                f"{store.plan} is missing, and curves and settings need it. If you copied the "
                "results, copy their hidden `.store` folder too. Or run the experiment again."
            )
        plan = Plan.load(store)
        if not store.result("publish", plan.publish).exists():
            raise UserError(
                f"The latest run in {store.output} has not finished, so its curves and settings "
                "would not match the scores, which are from an earlier run. Let it finish, and "
                "call read_results again."
            )
        if store.scores.stat().st_mtime_ns != self._read_at:
            raise UserError(
                f"{store.scores} has changed since it was read. Call read_results again."
            )
        histories = Histories(store, all_curves=True)
        gaps = [
            run.name
            for run in plan.runs
            if not (histories[run.train].is_complete and histories[run.subwords].is_complete)
        ]
        if gaps:
            warnings.warn(
                f"Journals of {listing(gaps)} in {store.journals} are missing or cut short. "
                "Their curves may end early, and their settings may still read `auto`.",
                stacklevel=5,
            )
        return plan, histories


def _merged(models: list[dict[str, Any]]) -> dict[str, Any]:
    """Merge the settings of a system's per-direction models. Differing values become a dict."""
    merged = {}
    for name in (name for name in models[0] if name != "direction"):
        values = {model.get("direction"): model.get(name) for model in models}
        merged[name] = values if len(set(values.values())) > 1 else models[0][name]
    return merged


def _with_direction(curve: str, run: Run) -> str:
    """Put the direction into a curve's name, if the run's system has one model per direction.

    `validation/bleu` becomes `validation/es-aym/bleu`, as it is named for a multilingual model.
    """
    direction = run.params.get("direction")
    return curve.replace("/", f"/{direction}/", 1) if direction else curve


def read_results(folder: str | PathLike[str]) -> Results:
    """Read an experiment's output folder: the one that holds `scores.tsv`.

    The result has the DataFrames `scores`, `comparison`, `curves` and `settings`.
    """
    store = Store(Path(folder).expanduser().absolute())
    if store.scores.is_file():
        return Results(store)
    if store.plan.is_file():
        raise UserError(f"{store.output} has no scores.tsv. Run the experiment to its end.")
    problem = "has no scores.tsv" if store.output.is_dir() else "is not a folder"
    raise UserError(
        f"{store.output} {problem}. Give the folder that the experiment's `output` names, "
        "which is `results` by default."
    )
