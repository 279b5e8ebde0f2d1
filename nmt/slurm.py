"""Queries and commands to Slurm. Submitting jobs is left to Snakemake's plugin."""

import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


def _squeue(*options: str) -> str:
    command = ["squeue", "--noheader", *options]
    for pause in (1, 3):  # a busy controller drops a request now and then
        with suppress(subprocess.CalledProcessError):
            return subprocess.check_output(command, text=True).strip()
        time.sleep(pause)
    return subprocess.check_output(command, text=True).strip()


def parse_duration(text: str) -> int | None:
    """Convert `[days-][hours:]minutes:seconds` to seconds. None for values such as `UNLIMITED`."""
    days, _, clock = text.rpartition("-")
    if not clock[:1].isdigit():
        return None
    parts = reversed([int(part) for part in clock.split(":")])
    return 86400 * int(days or 0) + sum(part * 60**place for place, part in enumerate(parts))


@dataclass(frozen=True)
class Allocation:
    """The Slurm job that this process runs in."""

    job_id: str
    nodes: int
    seconds_left: int | None

    @classmethod
    def current(cls) -> "Allocation":
        # The rest is read from `squeue`, since Snakemake's plugin removes Slurm's other
        # environment variables.
        job_id = os.environ["SLURM_JOB_ID"]
        nodes, left = _squeue(f"--jobs={job_id}", "--format=%D %L").split()
        return cls(job_id, int(nodes), parse_duration(left))

    def is_ending(self) -> bool:
        """Whether Slurm is already ending or requeueing the job."""
        return _squeue(f"--jobs={self.job_id}", "--format=%T") != "RUNNING"

    def on_every_node(self, command: Sequence[str], cpus: int) -> list[str]:
        """An `srun` command line that runs `command` once on each node of the allocation."""
        layout = [f"--nodes={self.nodes}", f"--ntasks={self.nodes}", f"--cpus-per-task={cpus}"]
        return ["srun", *layout, "--kill-on-bad-exit", "--cpu-bind=none", *command]


@dataclass(frozen=True)
class ListedJob:
    """A job as `squeue` lists it."""

    id: str
    state: str
    reason: str
    """Why it is pending. Empty until the scheduler has looked at it."""
    partition: str
    account: str
    seconds: int | None
    """Its time limit."""
    restarts: int
    log: Path


def my_jobs(ended: bool = False) -> list[ListedJob]:
    """This user's queued and running jobs, and with `ended` also those that have ended recently."""
    names = "JobID", "State", "Reason", "Partition", "Account", "TimeLimit", "RestartCnt", "STDOUT"
    options = [f"--Format={':|,'.join(names)}:", *(["--states=all"] if ended else [])]
    jobs = []
    for line in _squeue("--me", "--all", *options).splitlines():
        fields = ["" if field in ("None", "(null)") else field for field in line.split("|", 7)]
        job_id, state, reason, partition, account, limit, restarts, log = fields
        path = Path(log.replace("%j", job_id))
        details = parse_duration(limit), int(restarts), path
        jobs.append(ListedJob(job_id, state, reason, partition, account, *details))
    return jobs


def job_states() -> dict[str, str]:
    """The state of each of this user's jobs that the controller still lists, by id."""
    lines = _squeue("--me", "--all", "--array", "--states=all", "--format=%i %T").splitlines()
    return dict(line.split() for line in lines)


def requeue(job_id: str) -> bool:
    """Ask Slurm to start a job again, ending it first if it runs. Return False if Slurm refuses."""
    return subprocess.run(["scontrol", "requeue", job_id], check=False).returncode == 0


def lower_time_limit(job_id: str, minutes: int) -> None:
    """Shorten a job. If the site forbids that, the job keeps its limit."""
    update = ["scontrol", "update", f"JobId={job_id}", f"TimeLimit={minutes}"]
    subprocess.run(update, check=False, capture_output=True)


def cancel(job_ids: Sequence[str]) -> None:
    subprocess.run(["scancel", "--quiet", *job_ids], check=False)
