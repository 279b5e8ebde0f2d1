"""Receipts: the file in each result that lists the result's files and what they were made from."""

import filecmp
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nmt.corpus.files import sha256_of
from nmt.plan.arguments import STAGES
from nmt.plan.jobs import JOB_FORMAT, RECEIPT, Job
from nmt.plan.store import Store
from nmt.storage import read_json_or_empty, write_json

InputDigests = dict[str, str | None]
"""The content hash (`Receipt.digest`) of each of a job's inputs, by the input's key. It is None for
an input that the first release made, since that release recorded no hashes."""


@dataclass(frozen=True)
class Receipt:
    """The contents of a result's `job.json`. The first release wrote only name and arguments."""

    name: str
    arguments: dict[str, Any]
    sizes: dict[str, int] | None = None
    """The size of each file, by its path in the result."""
    digest: str | None = None
    """A hash of all the files, which shows whether a rerun gave the same result."""
    made_from: InputDigests = field(default_factory=dict)
    journal_bytes: int = 0
    """The size of the job's journal when the job ended."""
    revision: int = 0
    """The revision of the stage that made the result."""
    is_corrected: bool = False
    """Whether this result replaced one with different files. A downstream result from the first
    release has no input hashes to compare, so this flag is what shows that it is outdated."""

    @classmethod
    def of(cls, job: Job, result: Path, made_from: InputDigests) -> "Receipt":
        """Describe the files that a stage has just written. This reads each of them once."""
        sizes, digest = sizes_in(result), hashlib.sha256()
        for name in sizes:
            digest.update(f"{name} {sha256_of(result / name)}\n".encode())
        revision = STAGES[job.stage].revision
        return cls(job.name, job.arguments, sizes, digest.hexdigest()[:16], made_from, 0, revision)

    @classmethod
    def read(cls, result: Path) -> "Receipt | None":
        """The receipt in a result, or None if it is missing or damaged."""
        content = read_json_or_empty(result / RECEIPT, JOB_FORMAT)
        return cls(**content) if content else None

    def write(self, result: Path) -> None:
        write_json(result / RECEIPT, vars(self), JOB_FORMAT)


def receipts_of(stage: str, store: Store) -> Iterator[Receipt]:
    """The receipts of all of a stage's stored results. Each is read only when it is asked for."""
    return filter(None, map(Receipt.read, (store.root / stage).glob("*")))


def sizes_in(folder: Path) -> dict[str, int]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(file.relative_to(folder)): file.stat().st_size for file in files}


def differs_from(draft: Path, result: Path) -> bool:
    """Whether any file that a stage has just written differs from that in its stored result."""
    return any(filecmp.cmpfiles(draft, result, sizes_in(draft), shallow=False)[1:])


def wrong_sizes(folder: Path, sizes: dict[str, int]) -> dict[str, str]:
    """What is wrong with each file that does not have its recorded size, by the file's name."""
    faults = {}
    for name, size in sizes.items():
        try:
            if (found := (folder / name).stat().st_size) != size:
                faults[name] = f"has {found:,} bytes instead of {size:,}"
        except (FileNotFoundError, NotADirectoryError):
            faults[name] = "is missing"
    return faults
