"""Reading and writing checkpoints: files with the whole state of a training."""

import zipfile
from pathlib import Path
from typing import Any

import torch

from nmt.storage import check_format, replacing

FORMAT = 2


def save_checkpoint(state: dict[str, Any], path: Path) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        try:
            torch.save({"format": FORMAT, **state}, file)
        except RuntimeError as error:  # re-raise the failed write that torch's clean-up hides
            raise (error.__context__ or error) from None


def is_whole(checkpoint: Path) -> bool:
    """Whether a checkpoint is intact. This checks the archive's CRCs, which `torch.load` skips."""
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, EOFError, ValueError, NotImplementedError, FileNotFoundError):
        return False


def load_checkpoint(path: Path, mapped: bool = False) -> dict[str, Any]:
    """Load a checkpoint. `mapped` memory-maps the tensors, for a caller that needs only some."""
    state = torch.load(path, map_location="cpu", weights_only=True, mmap=mapped)
    check_format(path, state["format"], FORMAT)
    return state
