"""Everything that a worker needs to know about a training."""

from pathlib import Path

from nmt.plan.arguments.training import Train


class TrainingSpec(Train):
    """A `train` job's arguments, with the paths to which this attempt writes."""

    output: Path
    state: Path
    journal: Path
    deadline: float | None = None
    """When to save and stop, as a Unix time."""
