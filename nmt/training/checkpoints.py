"""The folder in which a training keeps all that it needs to go on."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch

from nmt.storage import check_format, replacing

FORMAT = 1
KEPT = 2  # so that one is left if the newest is damaged


class StateFolder:
    """Checkpoints of the whole state, and the weights of validations that are still in the race."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def weights(self, step: int) -> Path:
        return self.path / f"weights.{step}.safetensors"

    def checkpoints(self) -> list[Path]:
        """The newest first."""
        return sorted(self.path.glob("checkpoint.*.pt"), key=step_of, reverse=True)

    def save(self, step: int, state: dict[str, Any]) -> None:
        with replacing(self.path / f"checkpoint.{step}.pt") as draft, draft.open("wb") as file:
            try:
                torch.save({"format": FORMAT, **state}, file)
            except RuntimeError as error:  # torch hides a failed write behind its own clean-up
                raise (error.__context__ or error) from None

    def prune(self, needed_weights: Iterable[int]) -> None:
        """Remove old checkpoints, other weights, and drafts that a crash left."""
        needed = set(map(self.weights, needed_weights))
        unneeded = set(self.path.glob("weights.*")) - needed
        for path in (*self.checkpoints()[KEPT:], *unneeded, *self.path.glob(".*.draft")):
            path.unlink()


def step_of(path: Path) -> int:
    return int(path.name.split(".")[1])


def is_whole(checkpoint: Path) -> bool:
    """Check the archive's CRCs, which `torch.load` does not."""
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, EOFError, ValueError, NotImplementedError, FileNotFoundError):
        return False


def load_checkpoint(path: Path) -> dict[str, Any]:
    state = torch.load(path, map_location="cpu", weights_only=True)
    check_format(path, state["format"], FORMAT)
    return state
