"""Finding the checkpoint that a run resumes from."""

from pathlib import Path

from nmt.storage import link_or_copy, replacing
from nmt.tracking.journal import Journal
from nmt.training.checkpointing.checkpoints import is_whole, load_checkpoint
from nmt.training.optimization.limits import Limit, Progress
from nmt.training.state_folder import StateFolder, step_of


def starting_point(
    folder: StateFolder, limit: Limit, depends_on_limit: bool, journal: Journal
) -> Path | None:
    """The checkpoint to resume from, or None to start from the initial weights.

    The first choice is this run's newest intact checkpoint. The second is the latest one that is
    still short of `limit`, from a run that differs only in its limit, such as `epochs`. So raising
    the limit extends an earlier run.

    A run cannot be extended if either run's steps depend on its limit, as with a learning rate that
    decays to zero at the end. `depends_on_limit` tells whether this run's steps do.
    """
    if depends_on_limit:
        folder.limit_marker.touch()
    for checkpoint in folder.checkpoints():
        if is_whole(checkpoint):
            journal.notice(f"Resuming from step {step_of(checkpoint):,}.")
            return checkpoint
        journal.notice(f"Warning: {checkpoint} is damaged, so it is skipped.")
        checkpoint.replace(checkpoint.with_suffix(".damaged"))

    siblings = folder.siblings()
    if depends_on_limit and any(sibling.checkpoints() for sibling in siblings):
        journal.notice(
            "Starting afresh: this model was trained before with another limit, such as "
            "`training.epochs`, but that run cannot be extended, because the learning rate, a "
            "phase or a method depends on the limit. A run can be extended only with "
            "`schedule: inverse_sqrt`, `schedule: constant` or `decay_steps`, and if no phase or "
            "method starts or stops at a share of the run."
        )
        return None
    extendable = (sibling for sibling in siblings if not sibling.limit_marker.exists())
    others = [path for sibling in extendable for path in sibling.checkpoints()]
    for checkpoint in filter(is_whole, sorted(others, key=step_of, reverse=True)):
        if not limit.reached(Progress(**load_checkpoint(checkpoint, mapped=True)["progress"])):
            journal.notice(f"Resuming from step {step_of(checkpoint):,} of a shorter run.")
            return _adopt(checkpoint, folder, journal)
    return None


def _adopt(checkpoint: Path, folder: StateFolder, journal: Journal) -> Path:
    """Copy another run's checkpoint into this run, with its saved weights and its curves so far."""
    for file in (*checkpoint.parent.glob("weights.*"), *checkpoint.parent.glob("*.txt")):
        with replacing(folder.path / file.name) as draft:
            link_or_copy(file, draft)
    if journal.path:
        for record in Journal(journal.path.with_stem(checkpoint.parent.name)).read():
            if record["kind"] == "metrics" and record["step"] <= step_of(checkpoint):
                journal.metrics(record["values"], record["step"])
    with replacing(folder.path / checkpoint.name) as draft:
        link_or_copy(checkpoint, draft)
    return folder.path / checkpoint.name
