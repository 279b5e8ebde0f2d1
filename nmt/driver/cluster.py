"""The Slurm jobs that Snakemake would lose track of."""

import shutil
import subprocess
import sys
import threading
import time

from nmt import slurm
from nmt.plan.store import Store

_PATIENCE_SECONDS = 120
_POLL_SECONDS = 20


def jobs_of(store: Store, *states: str) -> set[str]:
    """Ids of the jobs submitted for this output folder; by default, the queued and running ones."""
    # The plugin keeps each job's log under the folder in which the workflow runs.
    logs = store.output.resolve() / ".snakemake" / "slurm_logs"
    if not logs.exists() or not shutil.which("squeue"):
        return set()
    try:
        return {job for job, log in slurm.my_jobs(states).items() if log.is_relative_to(logs)}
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


def keep_requeueing_preempted(store: Store) -> None:
    """Where preemption cancels a job, the plugin waits for ever for Slurm to start it again."""
    of_earlier_runs = jobs_of(store, "PREEMPTED")

    def watch() -> None:
        seen: set[str] = set()
        while True:
            time.sleep(_POLL_SECONDS)
            preempted = jobs_of(store, "PREEMPTED") - of_earlier_runs
            for job in preempted & seen:  # Slurm has had time to requeue it, if it meant to
                print(f"Requeueing the preempted job {job}.", file=sys.stderr)
                slurm.requeue(job)
            seen = preempted - seen

    threading.Thread(target=watch, daemon=True).start()
