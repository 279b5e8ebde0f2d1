"""Train a model on this machine, or on every node of the job's Slurm allocation."""

import subprocess
import sys
import time
from pathlib import Path

from nmt import slurm
from nmt.errors import TransientError
from nmt.importing import heavy_imports
from nmt.plan.arguments.training import Train
from nmt.stages.context import Context
from nmt.tracking.failures import Reported, is_final
from nmt.tracking.journal import Journal
from nmt.training.outcome import DESCRIPTION
from nmt.training.spec import TrainingSpec
from nmt.training.state_folder import StateFolder

# Training stops up to this many seconds before Slurm's time limit, which leaves time to finish a
# step and a validation, and to save a checkpoint.
_MAX_MARGIN = 300


def run(job: Context, given: Train) -> None:
    allocation = slurm.Allocation.current() if job.submitted else None
    left = allocation and allocation.seconds_left
    spec = TrainingSpec(
        **dict(given),
        output=job.output,
        state=job.store.training_state(given.lineage, job.key),
        journal=job.store.journal(job.key),
        deadline=time.time() + left - min(_MAX_MARGIN, left / 4) if left else None,
    )
    spec_file = job.output / "spec.json"
    spec_file.write_text(spec.model_dump_json(indent=1), "utf-8")
    if allocation:
        _run_allocated(allocation, spec, spec_file, job.threads)
    else:
        with heavy_imports():  # imported late: starting srun needs no torch
            from nmt.training.node import run_node

        run_node(spec_file, job.threads)
    if not (job.output / DESCRIPTION).exists():
        raise _cause_of_early_end(job.journal)
    for scratch in job.output.glob("spec.*"):
        scratch.unlink()


def _run_allocated(
    allocation: slurm.Allocation, spec: TrainingSpec, spec_file: Path, threads: int
) -> None:
    """Train on the allocation's nodes, and requeue the Slurm job if training stops early.

    The job is requeued only if this attempt saved a new checkpoint, and did not end in a user's
    error, which the next attempt would meet again.
    """
    state = StateFolder(spec.state)
    saved = set(state.checkpoints())
    node = [sys.executable, "-m", "nmt.training.node", spec_file, threads, allocation.nodes]
    subprocess.run(allocation.on_every_node([*map(str, node)], threads), check=False)
    if (spec.output / DESCRIPTION).exists() or set(state.checkpoints()) <= saved:
        return
    if is_final(Journal(spec.journal).last_attempt()):
        return
    if not allocation.is_ending() and slurm.requeue(allocation.job_id):
        # Wait for Slurm to end the job. Failing now would make Snakemake retry it as well.
        time.sleep(_MAX_MARGIN)


def _cause_of_early_end(journal: Journal) -> Exception:
    records = {record["kind"]: record for record in journal.last_attempt()}
    if "pause" in records:
        cause = records["pause"]["cause"]
        return TransientError(f"Training was stopped by {cause}. Run the same command to resume.")
    if "failure" in records:
        return Reported()
    return TransientError(
        "A training process was killed, perhaps for lack of memory. Run the same command to "
        "resume from the last checkpoint."
    )
