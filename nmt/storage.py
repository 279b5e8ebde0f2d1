"""Atomic file writes, which leave the old content or the new after a crash, and versioned JSON."""

import errno
import glob
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nmt.errors import UserError


class DamagedFile(UserError):
    """A file of nmt's that cannot be parsed."""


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
    """Flush `draft` to the disk, and rename it to `path`.

    A folder cannot be renamed over another, so the old one is first moved aside. If a crash comes
    between the two renames, `recover` moves it back.
    """
    for file in (draft, *draft.rglob("*")):
        if file.is_file():
            with file.open("rb") as written:
                os.fsync(written.fileno())
    if draft.is_dir() and path.exists():
        remove(_aside(path))
        path.replace(_aside(path))
        draft.replace(path)
        remove(_aside(path))
    else:
        draft.replace(path)


def recover(path: Path) -> None:
    """Clean up after a process that was killed in `replacing(path)`.

    This restores an old folder that was moved aside, and removes the temporary files. Call it only
    while no other process is writing `path`.
    """
    if _aside(path).exists() and not path.exists():
        _aside(path).replace(path)
    for leftover in (_aside(path), *path.parent.glob(f".{glob.escape(path.name)}.*.draft")):
        remove(leftover)


def _aside(path: Path) -> Path:
    return path.with_name(f".{path.name}.replaced")


def has_room(folder: Path) -> bool:
    """Whether the disk and the quota leave room for a small file in `folder`.

    This writes a test file, since only a real write detects a full quota.
    """
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(os.urandom(1 << 17))
            trial.flush()
            os.fsync(trial.fileno())
    except OSError as error:
        return not is_disk_full(error)
    return True


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def size_of(path: Path) -> int:
    """The bytes of a file, or of all the files in a folder."""
    return sum(file.lstat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def link_or_copy(source: Path | str, destination: Path | str) -> None:
    """Hard-link a file that never changes, or copy it if that is not possible."""
    try:
        os.link(source, destination)
    except OSError:  # not every file system has links
        shutil.copy2(source, destination)


def write_json(path: Path, content: dict[str, Any], version: int) -> None:
    """Write a JSON object with its format version. A file with the same content is not touched."""
    text = (json.dumps({"format": version, **content}, indent=1) + "\n").encode()
    if not (path.is_file() and path.read_bytes() == text):
        with replacing(path) as draft:
            draft.write_bytes(text)


def read_json(path: Path, version: int) -> dict[str, Any]:
    """Read what `write_json` wrote, in any format up to `version`."""
    try:
        content = json.loads(path.read_text("utf-8-sig"))
        found = content.pop("format")
    except json.JSONDecodeError as error:
        raise DamagedFile(
            f"{path} is damaged, or was not written by nmt: line {error.lineno} is not valid JSON."
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DamagedFile(f"{path} is damaged, or was not written by nmt.") from None
    check_format(path, found, version)
    return content


def read_json_or_empty(path: Path, version: int) -> dict[str, Any]:
    """Like `read_json`, but a missing or damaged file gives an empty dictionary."""
    try:
        return read_json(path, version)
    except (FileNotFoundError, NotADirectoryError, DamagedFile):
        return {}


def check_format(path: Path, found: int, version: int) -> None:
    if found > version:
        raise UserError(
            f"{path} has format {found}, and this nmt reads formats up to {version}. Upgrade nmt."
        )
