"""Manages the files that a job keeps outside its result: its journal and its checkpoints.

Both must be cleared when a job starts again from scratch. Otherwise a training could resume from
weights for another vocabulary, and MLflow would show a mix of two curves.
"""

import gzip
import time
import zlib
from contextlib import suppress
from pathlib import Path

from nmt.plan.jobs import Job
from nmt.plan.receipts import Receipt
from nmt.plan.store import Store
from nmt.storage import replacing

_JOURNAL_COPY = "journal.jsonl.gz"


def state_of(job: Job, store: Store) -> Path | None:
    """The folder with a training job's checkpoints, or None for a job of another stage.

    Its parent folder holds the lineage: all trainings that differ only in when they stop.
    """
    return store.training_state(job.arguments["lineage"], job.key) if job.stage == "train" else None


def copy_journal(journal: Path, result: Path) -> int:
    """Store a compressed copy of a job's journal in its result.

    Return the journal's size in bytes.
    """
    content = journal.read_bytes()
    (result / _JOURNAL_COPY).write_bytes(gzip.compress(content, compresslevel=6))
    return len(content)


def restore_journal(job: Job, store: Store, receipt: Receipt) -> None:
    """Restore a finished job's journal from its copy, if it has been deleted or truncated."""
    journal = store.journal(job.key)
    if (journal.stat().st_size if journal.exists() else 0) >= receipt.journal_bytes:
        return
    with suppress(FileNotFoundError, EOFError, gzip.BadGzipFile, zlib.error):
        whole = gzip.decompress((store.result(job.stage, job.key) / _JOURNAL_COPY).read_bytes())
        # If the journal on disk is no prefix of the copy, it is from a later attempt and stays.
        if whole and whole.startswith(journal.read_bytes() if journal.exists() else b""):
            with replacing(journal) as draft:
                draft.write_bytes(whole)


def archive_journal(job: Job, store: Store) -> None:
    """Move a job's journal to `replaced/`, so that the next attempt starts a new one.

    Archived journals are not sent to MLflow.
    """
    if (journal := store.journal(job.key)).exists():
        archive = store.journals / "replaced"
        archive.mkdir(exist_ok=True)
        journal.replace(archive / f"{job.key}.{time.time_ns()}.jsonl")
