"""Files that hold the whole state of a training."""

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
        except RuntimeError as error:  # torch hides a failed write behind its own clean-up
            raise (error.__context__ or error) from None


def is_whole(checkpoint: Path) -> bool:
    """Check the archive's CRCs, which `torch.load` does not."""
    try:
        with zipfile.ZipFile(checkpoint) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, EOFError, ValueError, NotImplementedError, FileNotFoundError):
        return False


def load_checkpoint(path: Path, mapped: bool = False) -> dict[str, Any]:
    """With `mapped`, the tensors stay on disk, for a reader that needs only a part of them."""
    state = torch.load(path, map_location="cpu", weights_only=True, mmap=mapped)
    check_format(path, state["format"], FORMAT)
    return state
