"""The context in which a stage runs: where it writes, and what resources it has."""

from dataclasses import dataclass
from pathlib import Path

from nmt.plan.store import Store
from nmt.tracking.journal import Journal


@dataclass(frozen=True)
class Context:
    key: str
    output: Path
    """An empty folder, which becomes the job's result if the stage succeeds."""
    store: Store
    journal: Journal
    threads: int = 1
    submitted: bool = False
    """Whether the stage runs as a Slurm job of its own."""
