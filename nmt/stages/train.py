"""Train a model on this machine, or on every node of the job's Slurm allocation."""

import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from nmt.slurm import Allocation, free_endpoint
from nmt.stages.context import Context
from nmt.tracking.failures import Reported
from nmt.training.node import run_node
from nmt.training.outcome import DESCRIPTION
from nmt.training.spec import TrainingSpec

_MAX_MARGIN = 300  # seconds before Slurm's limit, for the update and validation in hand and a save


def run(job: Context, lineage: str, **arguments: Any) -> None:
    """`arguments` are fields of `TrainingSpec`."""
    allocation = Allocation.current() if job.submitted else None
    left = allocation and allocation.seconds_left
    spec = TrainingSpec(
        **arguments,
        output=job.output,
        state=job.store.training_state(lineage, job.key),
        journal=job.store.journal(job.key),
        deadline=time.time() + left - min(_MAX_MARGIN, left / 4) if left else None,
    )
    spec_file = job.output / "spec.json"
    spec_file.write_text(spec.model_dump_json(indent=1), "utf-8")
    if allocation:
        _run_on_nodes(allocation, spec_file, job.threads)
    else:
        run_node(spec_file, job.threads)
    if not (job.output / DESCRIPTION).exists():
        _handle_early_end(job, allocation)
    spec_file.unlink()


def _run_on_nodes(allocation: Allocation, spec_file: Path, threads: int) -> None:
    node = [sys.executable, "-m", "nmt.training.node", spec_file, threads, allocation.nodes]
    subprocess.run(
        allocation.on_every_node([*map(str, node), free_endpoint()], threads), check=False
    )


def _handle_early_end(job: Context, allocation: Allocation | None) -> None:
    records = {record["kind"]: record for record in job.journal.last_attempt()}
    if "pause" in records:
        cause = records["pause"]["cause"]
        # A pause comes only after an update, so every requeue has made progress.
        if allocation and allocation.requeue():
            time.sleep(_MAX_MARGIN)  # until Slurm ends the job; a failure would be retried as well
        raise UserError(f"Training was stopped by {cause}. Run the same command to go on.")
    if "failure" in records:
        raise Reported
    raise UserError(
        "A training process was killed, perhaps for lack of memory. "
        "Run the same command to go on from the last checkpoint."
    )
