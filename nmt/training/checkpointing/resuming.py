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
    """The checkpoint to resume from, or None to start from scratch.

    This is the run's newest intact checkpoint, or else one from a run that differs only in its
    limit, such as `epochs`. Such a run is not used if either training `depends_on_limit`, as one
    does with a schedule that decays to zero at the end.
    """
    if depends_on_limit:
        folder.limit_marker.touch()
    for checkpoint in folder.checkpoints():
        if is_whole(checkpoint):
            journal.notice(f"Resuming from step {step_of(checkpoint):,}.")
            return checkpoint
        journal.notice(f"Warning: {checkpoint} is damaged, so the one before it is used.")
        checkpoint.replace(checkpoint.with_suffix(".damaged"))

    siblings = folder.siblings()
    if depends_on_limit and any(sibling.checkpoints() for sibling in siblings):
        journal.notice(
            "Starting afresh: this model was trained before with another limit, such as "
            "`training.epochs`, but its schedule or phases depend on the limit. Only a run with "
            "`schedule: inverse_sqrt`, `schedule: constant` or `decay_steps`, and without such "
            "phases, can be extended."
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
