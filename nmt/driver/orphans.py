"""Slurm jobs that outlived the Snakemake which submitted them."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from nmt import slurm
from nmt.plan.store import Store

_PATIENCE_SECONDS = 120


def orphans(store: Store) -> list[str]:
    """Call it while holding the folder's lock: then no job of this folder has a live Snakemake."""
    # The plugin keeps each job's log under the folder in which the workflow runs.
    logs = Path(os.path.realpath(store.output)) / ".snakemake" / "slurm_logs"
    if not logs.exists() or not shutil.which("squeue"):
        return []
    try:
        return [job_id for job_id, log in slurm.my_jobs().items() if log.is_relative_to(logs)]
    except subprocess.CalledProcessError:  # then the jobs' own locks keep them apart
        return []


def cancel_orphans(store: Store) -> list[str]:
    """Cancel them, and wait while they save their state. Return their ids."""
    found = orphans(store)
    if found:
        print(
            f"Cancelling Slurm jobs that an earlier run left: {', '.join(found)}", file=sys.stderr
        )
        slurm.cancel(found)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while orphans(store) and time.monotonic() < deadline:
            time.sleep(2)
    return found
