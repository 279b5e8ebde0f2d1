"""Writing files so that a crash leaves the old content or the new, and versioned JSON."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nmt.errors import UserError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
    try:
        yield draft
        commit(draft, path)
    finally:
        remove(draft)


def commit(draft: Path, path: Path) -> None:
    """Rename `draft` to `path` once its bytes are on the disk, where a lost node leaves them."""
    for file in (draft, *draft.rglob("*")):
        if file.is_file():
            with file.open("rb") as written:
                os.fsync(written.fileno())
    if draft.is_dir():
        remove(path)
    draft.replace(path)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def link_or_copy(source: Path, destination: Path) -> None:
    """Give a file that never changes a second name."""
    try:
        destination.hardlink_to(source)
    except OSError:  # not every file system has links
        shutil.copyfile(source, destination)


def write_json(path: Path, content: dict[str, Any], version: int) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps({"format": version, **content}, indent=1) + "\n", "utf-8")


def read_json(path: Path, version: int) -> dict[str, Any]:
    """Read what `write_json` wrote, in any format up to `version`."""
    try:
        content = json.loads(path.read_text("utf-8"))
        found = content.pop("format")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is damaged, or was not written by nmt.") from None
    check_format(path, found, version)
    return content


def check_format(path: Path, found: int, version: int) -> None:
    if found > version:
        raise UserError(
            f"{path} has format {found}, and this nmt reads formats up to {version}. Upgrade nmt."
        )
