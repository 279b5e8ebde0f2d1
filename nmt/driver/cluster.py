"""Finds and handles the Slurm jobs that Snakemake has lost track of."""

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
    """The folder of the Slurm plugin's job logs. nmt recognises its own jobs by their log paths."""
    return store.output.resolve() / ".snakemake" / "slurm_logs"


def jobs_of(store: Store) -> set[str]:
    """Ids of the queued and running jobs that were submitted for this output folder."""
    logs = slurm_logs(store)
    if not logs.exists() or not shutil.which("squeue"):
        return set()
    try:
        return {job.id for job in slurm.my_jobs() if job.log.is_relative_to(logs)}
    except subprocess.CalledProcessError:  # the jobs' own locks still prevent double work
        return set()


def cancel_orphans(store: Store) -> None:
    """Cancel the Slurm jobs that an earlier run left, and wait while they save their state.

    The caller must hold the output folder's lock, which proves that no live run owns those jobs.
    """
    if orphans := sorted(jobs_of(store)):
        print(f"Cancelling jobs that an earlier run left: {', '.join(orphans)}", file=sys.stderr)
        slurm.cancel(orphans)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while jobs_of(store) and time.monotonic() < deadline:
            time.sleep(2)


class LostJobs:
    """Works out the state of jobs that lost their node, were preempted, or left Slurm's queue.

    Snakemake's plugin expects Slurm to restart such a job, and would wait for ever on a cluster
    that forbids this.
    """

    def __init__(self) -> None:
        self._missing_before: set[str] = set()

    def settle(self, outputs: Mapping[str, list[str]], states: Mapping[str, str]) -> dict[str, str]:
        """Return corrected states for jobs that `states` lacks, or lists as NODE_FAIL or PREEMPTED.

        `outputs` has the output files of each job that Snakemake is waiting for, by Slurm job id. A
        preempted job is requeued if Slurm allows that.
        """
        doubtful = [job for job in outputs if states.get(job) in _DOUBTFUL]
        try:
            known = slurm.job_states() if doubtful else {}
        except subprocess.CalledProcessError:  # Slurm's controller did not answer
            return {}
        settled, missing = {}, set()
        for job in doubtful:
            state = known.get(job)
            if state is not None and state not in _DOUBTFUL:
                settled[job] = state
            elif state is None and all(Path(file).exists() for file in outputs[job]):
                settled[job] = "COMPLETED"
            elif state == "PREEMPTED" and slurm.requeue(job):
                print(f"Requeued the preempted job {job}.", file=sys.stderr)
                settled[job] = "PENDING"
            elif job in self._missing_before:
                print(f"Job {job} has failed: {state or 'it left the queue'}.", file=sys.stderr)
                settled[job] = "FAILED"
            else:  # give Slurm until the next poll to list or requeue the job
                missing.add(job)
                settled[job] = "PENDING"
        self._missing_before = missing
        return settled
