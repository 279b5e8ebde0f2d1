"""What a stage gets besides its arguments."""

from dataclasses import dataclass
from pathlib import Path

from nmt.plan.store import Store
from nmt.tracking.journal import Journal


@dataclass(frozen=True)
class Context:
    key: str
    output: Path
    """An empty folder, which becomes the job's result if the stage returns."""
    store: Store
    journal: Journal
    threads: int = 1
    submitted: bool = False
    """Whether it runs as a Slurm job of its own."""
