"""The figures and curves that the report takes from jobs' journals. Each journal is read once.

A journal may have been deleted or truncated. A figure that it has lost is None, never zero.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from nmt.plan.plan import Run
from nmt.plan.store import Store
from nmt.tracking.journal import Journal, Record, last_attempt, values_of

VALIDATION, MINUTES = "validation/", "train/minutes"
_OTHER_DIRECTION = "validation/reverse/"


@dataclass(frozen=True)
class ReportHistory:
    """What the report needs from one job's journal. Unlike the relay's `History`, it has curves."""

    ended: float | None
    """The time at which the last attempt finished, or None if no success is recorded."""
    seconds: float | None
    """The running time, summed over all attempts."""
    steps: int | None
    params: dict[str, Any]
    metrics: dict[str, Any]
    """The latest value of each metric."""
    artifacts: dict[str, str]
    versions: dict[str, str]
    alarms: list[Record]
    samples: list[Record]
    """The latest translation of each sample sentence."""
    curves: dict[str, dict[int, float]]
    """Metric values, by metric name and then by step."""
    monitored: dict[str, str]
    """The hash of each set in `validation.monitor`, by the name that it had during training."""

    @classmethod
    def of(cls, records: list[Record], prefixes: tuple[str, ...]) -> "ReportHistory":
        """Only the curves whose names begin with one of the `prefixes` are kept."""
        attempt = last_attempt(records)
        ended = next((record["time"] for record in attempt if record["kind"] == "end"), None)
        seconds = sum(b["time"] - a["time"] for a, b in pairwise(records) if b["kind"] != "start")
        points = [record for record in records if record["kind"] == "metrics"]
        curves: dict[str, dict[int, float]] = {}
        for point in points:  # a resumed training repeats some steps, and the later value counts
            for name, value in point["values"].items():
                if name.startswith(prefixes):
                    curves.setdefault(name, {})[point["step"]] = value
        return cls(
            ended=ended,
            seconds=seconds if ended else None,
            steps=points[-1]["step"] if ended and points else None,
            params=values_of(records, "params"),
            metrics=values_of(records, "metrics"),
            artifacts=values_of(records, "artifacts"),
            versions=attempt[0]["versions"] if attempt else {},
            alarms=[record for record in attempt if record["kind"] == "alarm"],
            samples=[*{r["number"]: r for r in records if r["kind"] == "sample"}.values()],
            curves=curves,
            monitored=values_of(records, "monitored"),
        )

    @property
    def is_complete(self) -> bool:
        return self.ended is not None


class Histories(dict[str, ReportHistory]):
    """Maps a job's key to its history. A journal is read on first access."""

    def __init__(self, store: Store, all_curves: bool = False) -> None:
        """Unless `all_curves`, only the curves that the report draws are kept, to save memory."""
        self._store = store
        self._prefixes = ("",) if all_curves else (VALIDATION, MINUTES)

    def __missing__(self, key: str) -> ReportHistory:
        self[key] = ReportHistory.of(Journal(self._store.journal(key)).read(), self._prefixes)
        return self[key]

    def settings(self, run: Run) -> dict[str, Any]:
        """A run's settings, with the values that its jobs chose for `auto`."""
        chosen = self[run.subwords].params | self[run.train].params
        settings = {
            name: chosen.get(name, value) if value == "auto" else value
            for name, value in run.params.items()
            if name not in ("system", "seed")
        }
        source, target = self.languages(run)
        return settings | {"languages.source": source, "languages.target": target}

    def languages(self, run: Run) -> tuple[str, str]:
        """The source and the target languages of the run's system."""
        source, target = run.params["languages.source"], run.params["languages.target"]
        return (target, source) if run.is_opposite else (source, target)

    def curves(self, run: Run) -> dict[str, dict[int, float]]:
        """The training curves of a run.

        If the run uses a bidirectional model in reverse, its `validation/reverse/` curves become
        `validation/`.
        """
        training = self[run.train]
        curves = {run.curve_name(k, training.monitored): v for k, v in training.curves.items()}
        if not run.is_opposite:
            return curves
        return {
            name.replace(_OTHER_DIRECTION, VALIDATION): points
            for name, points in curves.items()
            if name.startswith(_OTHER_DIRECTION) or not name.startswith(VALIDATION)
        }

    def checkpoint(self, run: Run) -> str | None:
        """The name of the selected checkpoint. An ensemble has none."""
        return self[run.select].params.get("selected_checkpoint")
