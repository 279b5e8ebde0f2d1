"""A plan: the jobs of an experiment, and the MLflow runs that show their results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from nmt.errors import UserError
from nmt.plan.jobs import Job
from nmt.plan.store import Store
from nmt.settings.experiment import REVERSE
from nmt.storage import read_json_or_empty, write_json

FORMAT = 1


@dataclass(frozen=True)
class Run:
    """One system with one seed, as an MLflow run.

    `subwords`, `train`, `select` and the values of `scores` are the keys of its jobs.
    """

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
    monitored: dict[str, str] = field(default_factory=dict)
    """A hash of each set in `validation.monitor`, by the set's name."""

    @property
    def is_opposite(self) -> bool:
        """Whether this run is the reverse direction of a bilingual model that learnt both."""
        return self.name.endswith(REVERSE)

    def curve_name(self, recorded: str, monitored: Mapping[str, str]) -> str:
        """The name to show for the metric `recorded`, which is from a training's journal.

        The two differ if the metric belongs to a monitored set that has been renamed since.
        `monitored` has the sets' hashes by the names that they had during the training.
        """
        before = recorded.removeprefix("validation/").partition("/")[0]
        names = (name for name, text in self.monitored.items() if text == monitored.get(before))
        is_current = self.monitored.get(before) == monitored.get(before)
        return (
            recorded if is_current else recorded.replace(f"/{before}/", f"/{next(names, before)}/")
        )


@dataclass(frozen=True)
class Plan:
    name: str
    tracking: str | None
    jobs: dict[str, Job]
    """All jobs by key, in an order in which each comes after its inputs."""
    runs: list[Run]
    publish: str
    """The key of the `publish` job, which comes last."""

    def upstream(self, keys: Iterable[str]) -> dict[str, Job]:
        """These jobs, and all the jobs that they depend on, directly or not."""
        found, waiting = dict[str, Job](), list(keys)
        while waiting:
            if (key := waiting.pop()) not in found:
                found[key] = self.jobs[key]
                waiting += found[key].inputs
        return found

    def downstream(self, keys: Iterable[str]) -> list[Job]:
        """These jobs, and all the jobs that depend on them, each after its inputs."""
        found = set(keys)
        for job in self.jobs.values():
            if not found.isdisjoint(job.inputs):
                found.add(job.key)
        return [job for job in self.jobs.values() if job.key in found]

    def save(self, store: Store) -> None:
        for run in self.runs:
            write_json(store.runs / f"{run.key}.json", vars(run), FORMAT)
        jobs = {key: vars(job) for key, job in self.jobs.items()}
        write_json(store.plan, vars(self) | {"jobs": jobs, "runs": [*map(vars, self.runs)]}, FORMAT)

    @classmethod
    def load(cls, store: Store) -> "Plan":
        if plan := cls.load_if_whole(store):
            return plan
        if not store.journals.exists() and not store.plan.exists():
            raise UserError(f"No experiment has run in {store.output} yet.")
        raise UserError(
            f"{store.plan} is damaged or missing. Run the experiment again, which rewrites the "
            "file and keeps the finished results."
        )

    @classmethod
    def load_if_whole(cls, store: Store) -> "Plan | None":
        if not (content := read_json_or_empty(store.plan, FORMAT)):
            return None
        content["jobs"] = {key: Job(**job) for key, job in content["jobs"].items()}
        content["runs"] = [Run(**run) for run in content["runs"]]
        return cls(**content)


def all_runs(store: Store) -> list[Run]:
    """The runs of every plan that was ever started in this output folder.

    A damaged description is skipped. The next run of its configuration writes it again.
    """
    descriptions = (read_json_or_empty(path, FORMAT) for path in sorted(store.runs.glob("*.json")))
    return [Run(**description) for description in descriptions if description]
