"""Turning a job's exceptions and warnings into records that say what went wrong."""

import errno
import logging
from contextlib import suppress

from nmt.errors import TransientError, UserError
from nmt.tracking.journal import Journal, Record

log = logging.getLogger(__name__)


class Reported(Exception):
    """The job failed, and one of its processes has already recorded why."""


def record_failure(journal: Journal, error: BaseException) -> None:
    """Log the cause, with a traceback only if the fault may be ours."""
    if isinstance(error, Reported):
        return
    expected = True
    if isinstance(error, UserError):
        text = str(error)
    elif isinstance(error, KeyboardInterrupt):
        text = "Interrupted. Run the same command to go on."
    elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        text = (
            f"The disk is full ({error.strerror}). What was saved before is whole. "
            "Free some space, and run the same command to go on."
        )
    else:
        text, expected = f"{type(error).__name__}: {error}", False
    log.error("%s", text, exc_info=None if expected else error)
    final = expected and not isinstance(error, TransientError | KeyboardInterrupt)
    with suppress(OSError):  # a full disk takes no record either
        journal.write("failure", text=text, final=final)


def is_final(attempt: list[Record]) -> bool:
    """Whether an attempt failed in a way that only the user can put right, so retrying is futile.

    The first failure decides, since a training's other workers fail because of it.
    """
    return next((r.get("final", False) for r in attempt if r["kind"] == "failure"), False)


def start_logging(journal: Journal | None = None) -> None:
    """For a job's processes: all goes to the log, and warnings to the `journal` too."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    if journal:
        logging.getLogger("nmt").addHandler(_WarningsToJournal(journal))


class _WarningsToJournal(logging.Handler):
    """Passes the first few distinct warnings on to the user's terminal. The log has them all."""

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self._journal = journal
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.levelno == logging.WARNING and text not in self._seen and len(self._seen) < 5:
            self._seen.add(text)
            self._journal.write("notice", text=f"Warning: {text}")
