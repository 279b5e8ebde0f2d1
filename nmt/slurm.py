"""The few things that nmt asks of Slurm itself. Submitting is left to Snakemake's plugin."""

import os
import socket
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


def _ask(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def parse_duration(text: str) -> int | None:
    """Seconds in `[days-][hours:]minutes:seconds`. None for `UNLIMITED` and its like."""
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
        # Snakemake's plugin removes Slurm's other variables.
        job_id = os.environ["SLURM_JOB_ID"]
        nodes, left = _ask("squeue", "--noheader", f"--jobs={job_id}", "--format=%D %L").split()
        return cls(job_id, int(nodes), parse_duration(left))

    def on_every_node(self, command: Sequence[str], cpus: int) -> list[str]:
        """A command line that runs `command` once on each node, as a step that gets signals."""
        layout = [f"--nodes={self.nodes}", f"--ntasks={self.nodes}", f"--cpus-per-task={cpus}"]
        return ["srun", *layout, "--kill-on-bad-exit", "--cpu-bind=none", *command]

    def requeue(self) -> bool:
        """Ask Slurm to end this job and start it again, unless it is ending it already."""
        if _ask("squeue", "--noheader", f"--jobs={self.job_id}", "--format=%T") != "RUNNING":
            return False
        return subprocess.run(["scontrol", "requeue", self.job_id], check=False).returncode == 0


def free_endpoint() -> str:
    """A host:port on this node, for the other nodes to meet at."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"{socket.gethostname()}:{probe.getsockname()[1]}"


def my_jobs() -> dict[str, Path]:
    """The log file of each of this user's queued and running jobs, by job id."""
    lines = _ask("squeue", "--noheader", "--me", "--Format=JobID:|,STDOUT:").splitlines()
    return {job_id: Path(log) for job_id, _, log in (line.partition("|") for line in lines)}


def cancel(job_ids: Sequence[str]) -> None:
    subprocess.run(["scancel", *job_ids], check=False)
