"""The Slurm jobs that Snakemake would lose track of."""

import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from nmt import slurm
from nmt.plan.store import Store

_PATIENCE_SECONDS = 120
_DOUBTFUL = (None, "NODE_FAIL", "PREEMPTED")


def slurm_logs(store: Store) -> Path:
    """The folder in which the plugin keeps the log of each job, by which nmt recognises them."""
    return store.output.resolve() / ".snakemake" / "slurm_logs"


def jobs_of(store: Store) -> set[str]:
    """Ids of the queued and running jobs that were submitted for this output folder."""
    logs = slurm_logs(store)
    if not logs.exists() or not shutil.which("squeue"):
        return set()
    try:
        return {job.id for job in slurm.my_jobs() if job.log.is_relative_to(logs)}
    except subprocess.CalledProcessError:  # the jobs' own locks still keep them apart
        return set()


def cancel_orphans(store: Store) -> None:
    """Call it with the folder's lock: its jobs then have no Snakemake. Wait while they save."""
    if orphans := sorted(jobs_of(store)):
        print(f"Cancelling jobs that an earlier run left: {', '.join(orphans)}", file=sys.stderr)
        slurm.cancel(orphans)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while jobs_of(store) and time.monotonic() < deadline:
            time.sleep(2)


class LostJobs:
    """Settles the state of jobs whose node failed, that were preempted, or that Slurm forgot.

    Snakemake's plugin expects Slurm to start such a job again, which a site may forbid.
    """

    def __init__(self) -> None:
        self._suspects: set[str] = set()

    def settle(self, outputs: Mapping[str, list[str]], states: Mapping[str, str]) -> dict[str, str]:
        """The corrected states of the doubtful jobs. `outputs` has each awaited job's files."""
        doubtful = [job for job in outputs if states.get(job) in _DOUBTFUL]
        try:
            known = slurm.job_states() if doubtful else {}
        except subprocess.CalledProcessError:  # a silent controller says nothing about its jobs
            return {}
        settled, suspects = {}, set()
        for job in doubtful:
            state = known.get(job)
            if state is not None and state not in _DOUBTFUL:
                settled[job] = state
            elif state is None and all(Path(file).exists() for file in outputs[job]):
                settled[job] = "COMPLETED"
            elif state == "PREEMPTED" and slurm.requeue(job):
                print(f"Requeued the preempted job {job}.", file=sys.stderr)
                settled[job] = "PENDING"
            elif job in self._suspects:
                print(f"Job {job} has failed: {state or 'it left the queue'}.", file=sys.stderr)
                settled[job] = "FAILED"
            else:  # Slurm gets until the next poll to list it or to requeue it
                suspects.add(job)
                settled[job] = "PENDING"
        self._suspects = suspects
        return settled
