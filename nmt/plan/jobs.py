"""Jobs: a stage, its arguments, and the key under which its result is stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from nmt.plan.arguments.base import Arguments, results_in
from nmt.plan.keys import key_of, maker_of
from nmt.plan.store import Store

A = TypeVar("A", bound=Arguments)

RECEIPT = "job.json"
"""The name of the receipt in each finished result, which records what it was made from."""
JOB_FORMAT = 1


@dataclass(frozen=True)
class Job:
    stage: str
    key: str
    name: str
    """A readable name: that of the system and seed, or the corpus, that first needed the job."""
    arguments: dict[str, Any]
    """The fields of the stage's argument class, as JSON."""
    inputs: list[str]
    """Keys of the jobs whose results it reads."""
    after: list[str]
    """Keys of jobs that must finish first, but that are not part of this job's key."""

    def given(self, declared: type[A]) -> A:
        """The job's arguments, as an instance of its stage's argument class."""
        return declared.model_validate(self.arguments)


class Jobs(dict[str, Job]):
    """Jobs by key. Adding the same work twice gives one job."""

    def __init__(self) -> None:
        self._claimed: set[str] = set()

    def add(
        self,
        name: str,
        arguments: Arguments,
        after: Iterable[Path] = (),
        extra_key: Any = None,
        claim: bool = False,
    ) -> Path:
        """Add a job, and return the path of its result.

        The job also waits for the results in `after`. `extra_key` is added to the cache key, but is
        not passed to the stage. If the same work is added several times, the job takes its name and
        its operational arguments from the first call that sets `claim`, or else from the first
        call.
        """
        stage, key = arguments.stage, job_key(arguments, extra_key)
        if key not in (self._claimed if claim else self):
            self._claimed |= {key} if claim else set()
            inputs = list(dict.fromkeys(map(maker_of, results_in(arguments))))
            plain = arguments.model_dump(mode="json")
            self[key] = Job(stage, key, name, plain, inputs, [*map(maker_of, after)])
        return result_of(self[key])


def job_key(arguments: Arguments, extra_key: Any = None) -> str:
    return key_of([arguments.stage, arguments.version, arguments, extra_key])


def result_of(job: Job) -> Path:
    """The path of a job's result, relative to the output folder, in which all jobs run."""
    return Store(Path()).result(job.stage, job.key)
