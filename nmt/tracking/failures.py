"""Turning an exception in a job into a record that says what went wrong."""

import errno
import logging
from contextlib import suppress

from nmt.errors import UserError
from nmt.tracking.journal import Journal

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
    with suppress(OSError):  # a full disk takes no record either
        journal.write("failure", text=text)
