"""The folder in which a training keeps everything that it needs to resume."""

from collections.abc import Iterable
from pathlib import Path

KEPT = 2  # checkpoints, so that one is left if the newest is damaged


class StateFolder:
    """Holds a training's checkpoints, and the validated weights that may still be selected."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def weights(self, step: int) -> Path:
        return self.path / f"weights.{step}.safetensors"

    def translation(self, step: int) -> Path:
        return self.path / f"step{step:07}.txt"

    def checkpoint(self, step: int) -> Path:
        return self.path / f"checkpoint.{step}.pt"

    def checkpoints(self) -> list[Path]:
        """All checkpoints, the newest first."""
        return sorted(self.path.glob("checkpoint.*.pt"), key=step_of, reverse=True)

    @property
    def limit_marker(self) -> Path:
        """An empty file that marks a run which cannot be extended to a higher limit.

        Such a run's steps depend on its limit, as when the learning rate decays towards the end.
        """
        return self.path / "depends_on_limit"

    def siblings(self) -> list["StateFolder"]:
        """The folders of the runs that differ from this one only in their limits."""
        return [StateFolder(path) for path in self.path.parent.glob("*") if path != self.path]

    def prune(self, needed_weights: Iterable[int]) -> None:
        """Delete old checkpoints, leftover temporary files, and weights of steps not listed."""
        needed = set(map(self.weights, needed_weights))
        unneeded = set(self.path.glob("weights.*")) - needed
        for path in (*self.checkpoints()[KEPT:], *unneeded, *self.path.glob(".*.draft")):
            path.unlink()


def step_of(path: Path) -> int:
    return int(path.name.split(".")[1])
