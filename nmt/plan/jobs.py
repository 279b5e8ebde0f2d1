"""Jobs, and the keys that say what their results are made from."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nmt.plan.store import Store
from nmt.settings.section import Section

# Raise a stage's version when it makes something else from the same arguments. That reruns the
# stage and all that follows it, for every user.
STAGE_VERSIONS = {
    "download": 1,
    "read": 2,
    "split": 1,
    "adopt": 1,
    "inherit": 1,
    "rescore": 1,
    "ensemble": 1,
    "distill": 1,
    "clean": 2,
    "tokenize": 2,
    "subwords": 3,
    "binarize": 1,
    "backtranslate": 1,
    "synthesize": 1,
    "train": 3,
    "average": 2,
    "select": 1,
    "translate": 1,
    "overlap": 1,
    "score": 2,
    "export": 1,
    "publish": 3,
}

RECEIPT = "job.json"
"""In each finished result: what it was made from."""
JOB_FORMAT = 1


@dataclass(frozen=True)
class Job:
    stage: str
    key: str
    name: str
    """For people: the system and seed, or the corpus, that first needed it."""
    arguments: dict[str, Any]
    """Keyword arguments of the stage's `run`, as JSON. Another job's result is a path."""
    inputs: list[str]
    """Keys of the jobs whose results it reads."""
    after: list[str]
    """Keys of jobs that must finish first, but do not change its result."""


@dataclass(frozen=True)
class Within:
    """As an argument: a path inside a job's result."""

    job: Job
    path: str


def key_of(value: Any) -> str:
    """Hash settings by their identity, and jobs by their keys."""
    plain = _convert(value, lambda job: job.key, Section.identity)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


class Jobs(dict[str, Job]):
    """Jobs by key. Asking twice for the same work gives the same job."""

    def add(
        self,
        stage: str,
        name: str,
        after: Iterable[Job] = (),
        unkeyed: dict[str, Any] | None = None,
        follows: Any = None,
        **arguments: Any,
    ) -> Job:
        """`unkeyed` arguments reach the stage and not the key; `follows`, the key alone."""
        keyed = {argument: value for argument, value in arguments.items() if value is not None}
        key = key_of([stage, STAGE_VERSIONS[stage], keyed, follows])
        inputs: dict[str, None] = {}

        def as_path(job: Job) -> str:
            inputs[job.key] = None
            return str(result_of(job))

        plain = _convert(arguments | (unkeyed or {}), as_path, lambda s: s.model_dump(mode="json"))
        job = Job(stage, key, name, plain, list(inputs), [job.key for job in after])
        return self.setdefault(key, job)


def result_of(job: Job) -> Path:
    """Where a job's result lies, from the output folder, in which all jobs run."""
    return Store(Path()).result(job.stage, job.key)


def _convert(value: Any, job: Callable[[Job], str], section: Callable[[Section], Any]) -> Any:
    match value:
        case Job():
            return job(value)
        case Within():
            return f"{job(value.job)}/{value.path}"
        case Section():
            return section(value)
        case dict():
            return {name: _convert(item, job, section) for name, item in value.items()}
        case list():
            return [_convert(item, job, section) for item in value]
    return value
