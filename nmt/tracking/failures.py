"""Recording a job's exceptions and warnings in its log and its journal."""

import errno
import logging
from contextlib import suppress

from nmt.errors import TransientError, UserError
from nmt.tracking.journal import Journal, Record

log = logging.getLogger(__name__)


class Reported(Exception):
    """The job failed, and one of its processes has already recorded why."""


def record_failure(journal: Journal, error: BaseException) -> None:
    """Log and journal the cause of a failure. Only unexpected errors get a traceback."""
    if isinstance(error, Reported):
        return
    expected = True
    if isinstance(error, UserError):
        text = str(error)
    elif isinstance(error, KeyboardInterrupt):
        text = "Interrupted. Run the same command to resume."
    elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        text = (
            f"The disk is full ({error.strerror}). Files that were saved earlier are intact. Free "
            "some space, and run the same command to resume."
        )
    else:
        text, expected = f"{type(error).__name__}: {error}", False
    log.error("%s", text, exc_info=None if expected else error)
    final = expected and not isinstance(error, TransientError | KeyboardInterrupt)
    with suppress(OSError):  # on a full disk, the journal cannot be written either
        journal.write("failure", text=text, final=final)


def is_final(attempt: list[Record]) -> bool:
    """Whether an attempt failed with an error that only the user can fix, so a retry is pointless.

    Only the first failure counts, because when one worker of a training fails, the others follow.
    """
    return next((r.get("final", False) for r in attempt if r["kind"] == "failure"), False)


def start_logging(journal: Journal | None = None) -> None:
    """Set up logging in a job's process. Warnings are also copied to `journal`, if one is given."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    if journal:
        logging.getLogger("nmt").addHandler(_WarningsToJournal(journal))


class _WarningsToJournal(logging.Handler):
    """Copies the first five distinct warnings to the journal, so that they reach the terminal."""

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self._journal = journal
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.levelno == logging.WARNING and text not in self._seen and len(self._seen) < 5:
            self._seen.add(text)
            self._journal.write("notice", text=f"Warning: {text}")
