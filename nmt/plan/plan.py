"""A plan: the jobs of an experiment, and the MLflow runs that they add up to."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from nmt.errors import UserError
from nmt.plan.jobs import Job
from nmt.plan.store import Store
from nmt.storage import read_json, write_json

FORMAT = 1


@dataclass(frozen=True)
class Run:
    """One system with one seed, as MLflow shows it. Jobs are given by key."""

    key: str
    name: str
    system: str
    seed: int
    params: dict[str, Any]
    config: dict[str, Any]
    checksums: dict[str, str]
    subwords: str
    train: str
    select: str
    scores: dict[str, str]


@dataclass(frozen=True)
class Plan:
    name: str
    tracking: str | None
    jobs: dict[str, Job]
    runs: list[Run]
    publish: str
    """Key of the last job."""

    def upstream(self, keys: Iterable[str]) -> dict[str, Job]:
        """These jobs, and all that they go back to."""
        found, waiting = dict[str, Job](), list(keys)
        while waiting:
            if (key := waiting.pop()) not in found:
                found[key] = self.jobs[key]
                waiting += found[key].inputs
        return found

    def save(self, store: Store) -> None:
        for run in self.runs:
            write_json(store.runs / f"{run.key}.json", asdict(run), FORMAT)
        write_json(store.plan, asdict(self), FORMAT)

    @classmethod
    def load(cls, store: Store) -> "Plan":
        if not store.plan.exists():
            raise UserError(f"No experiment has run in {store.output} yet.")
        content = read_json(store.plan, FORMAT)
        content["jobs"] = {key: Job(**job) for key, job in content["jobs"].items()}
        content["runs"] = [Run(**run) for run in content["runs"]]
        return cls(**content)


def all_runs(store: Store) -> list[Run]:
    """The runs of every plan that was started here, superseded ones included."""
    return [Run(**read_json(path, FORMAT)) for path in sorted(store.runs.glob("*.json"))]
