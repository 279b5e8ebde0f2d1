"""Receipts. Each result has one, which lists its files and what they were made from."""

import filecmp
import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nmt.corpus.files import sha256_of
from nmt.plan.arguments import STAGES
from nmt.plan.jobs import JOB_FORMAT, RECEIPT, Job
from nmt.storage import read_json_or_empty, write_json

InputDigests = dict[str, str | None]
"""The digest of each input of a job, by its key. A result of the first release has none."""


@dataclass(frozen=True)
class Receipt:
    """Receipts of the first release have only the name and the arguments."""

    name: str
    arguments: dict[str, Any]
    sizes: dict[str, int] | None = None
    """The bytes of each file, by its path in the result."""
    digest: str | None = None
    """A hash of all the files, which shows whether a result that is made again is the same."""
    made_from: InputDigests = field(default_factory=dict)
    journal_bytes: int = 0
    """The length of the job's journal when the job ended."""
    revision: int = 0
    """The revision of the stage that made the result."""
    is_corrected: bool = False
    """Whether it replaced a result with other files. Receipts without digests cannot show that."""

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
        """None if the receipt is missing or damaged."""
        content = read_json_or_empty(result / RECEIPT, JOB_FORMAT)
        return cls(**content) if content else None

    def write(self, result: Path) -> None:
        write_json(result / RECEIPT, vars(self), JOB_FORMAT)


def sizes_in(folder: Path) -> dict[str, int]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(file.relative_to(folder)): file.stat().st_size for file in files}


def differs_from(draft: Path, result: Path) -> bool:
    """Whether a stage has just written other files than its stored result has."""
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
