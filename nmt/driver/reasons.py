"""Explains why a job would run, by comparing it with earlier results of the same stage and name."""

from collections.abc import Iterator
from typing import Any

from nmt.plan.arguments import STAGES
from nmt.plan.jobs import RECEIPT, Job
from nmt.plan.receipts import Receipt
from nmt.plan.store import Store

Arguments = dict[str, Any]

_OPERATIONAL = ("device", "precision", "path", "origin")  # nested fields that do not cause a rerun
# The setting behind a stage's argument, where their names differ.
_SETTINGS = {("export", "weights"): "export.ctranslate2", ("read", "how"): ""}


class EarlierResults:
    """Compares jobs with the stored results, whose arguments are read from their receipts."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_stage: dict[str, dict[str, list[Arguments]]] = {}

    def changes(self, job: Job) -> list[str] | None:
        """How a job differs from the most similar earlier one, or None if there is none."""
        earlier = self._of_stage(job.stage).get(job.name, [])
        return min((list(_job_changes(job, old)) for old in earlier), key=len, default=None)

    def _of_stage(self, stage: str) -> dict[str, list[Arguments]]:
        """The arguments of a stage's results by job name, the newest first."""
        if stage not in self._by_stage:
            found = self._by_stage[stage] = {}
            receipts = (self._store.root / stage).glob(f"*/{RECEIPT}")
            for path in sorted(receipts, key=lambda path: -path.stat().st_mtime):
                if receipt := Receipt.read(path.parent):
                    found.setdefault(receipt.name, []).append(receipt.arguments)
        return self._by_stage[stage]


def _job_changes(job: Job, old: Arguments) -> Iterator[str]:
    if job.stage == "publish":
        yield from _publishing_changes(old, job.arguments)
        return
    for key, value in job.arguments.items():
        if key in old and key not in STAGES[job.stage].operational:
            yield from _changes(old[key], value, _SETTINGS.get((job.stage, key), key))


def _publishing_changes(old: Arguments, new: Arguments) -> Iterator[str]:
    """Explain a new `publish` job by the systems, seeds, exports and test sets that changed.

    Its arguments are paths of other jobs' results, so there are no settings to compare directly.
    """
    yield from _changes(old.get("baseline"), new["baseline"], "baseline")
    before, after = (
        {(o["system"], o["seed"], str(o.get("direction"))): o for o in arguments["outcomes"]}
        for arguments in (old, new)
    )
    for index, name in enumerate(("systems", "seeds")):
        names = (
            ", ".join(dict.fromkeys(str(run[index]) for run in runs)) for runs in (before, after)
        )
        yield from _changes(next(names), next(names), name)
    reasons = []
    for run, now in after.items():
        was = now | before.get(run, {})
        if was["export"] != now["export"] and was["selection"] == now["selection"]:
            reasons.append(
                f"export.ctranslate2 of {run[0]} {'changed' if now['export'] else 'is unset'}"
            )
        elif was["translations"].keys() != now["translations"].keys():
            reasons.append(f"the test sets of {run[0]} changed")
        elif was != now:
            reasons.append(f"{run[0]} was last published with other settings")
    yield from dict.fromkeys(reasons)


def _changes(old: Any, new: Any, name: str) -> Iterator[str]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        if "sha256" in new and "origin" in new and old.get("sha256") != new["sha256"]:
            yield f"{new['origin']} changed"
            return
        # A field that only one side has was added or removed by an upgrade.
        for key in [key for key in new if key in old and key not in _OPERATIONAL]:
            yield from _changes(old[key], new[key], f"{name}.{key}".lstrip("."))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for before, after in zip(old, new, strict=True):
            yield from _changes(before, after, name)
    elif ".store/" not in f"{old}{new}":  # a changed input is explained on its own job's line
        yield f"{name} was {_shown(old)}, and is {_shown(new)}"


def _shown(value: Any) -> str:
    return "unset" if value is None else f"{value!s:.80}"
