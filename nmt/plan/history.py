"""What a job leaves outside its result: its journal, and a training's saved state.

Both belong to one making of the result. They must go when the result is made afresh, or a training
would resume from weights for another vocabulary, and MLflow would show a mix of two curves.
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
    """The folder of a training's checkpoints. Its parent holds those of the whole lineage."""
    return store.training_state(job.arguments["lineage"], job.key) if job.stage == "train" else None


def copy_journal(journal: Path, result: Path) -> int:
    """Keep a compressed copy of a job's journal in its result. Return the journal's length."""
    content = journal.read_bytes()
    (result / _JOURNAL_COPY).write_bytes(gzip.compress(content, compresslevel=6))
    return len(content)


def restore_journal(job: Job, store: Store, receipt: Receipt) -> None:
    """Bring back a finished job's journal if it has been deleted or cut short."""
    journal = store.journal(job.key)
    if (journal.stat().st_size if journal.exists() else 0) >= receipt.journal_bytes:
        return
    with suppress(FileNotFoundError, EOFError, gzip.BadGzipFile, zlib.error):
        whole = gzip.decompress((store.result(job.stage, job.key) / _JOURNAL_COPY).read_bytes())
        # A journal that begins differently is that of a later attempt.
        if whole and whole.startswith(journal.read_bytes() if journal.exists() else b""):
            with replacing(journal) as draft:
                draft.write_bytes(whole)


def archive_journal(job: Job, store: Store) -> None:
    """Move a job's journal out of the relay's sight, so that its next attempt starts a new one."""
    if (journal := store.journal(job.key)).exists():
        archive = store.journals / "replaced"
        archive.mkdir(exist_ok=True)
        journal.replace(archive / f"{job.key}.{time.time_ns()}.jsonl")
