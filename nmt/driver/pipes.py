"""What happens when the reader of nmt's output exits early, as in `nmt run CONFIG -n | head`."""

import os
import signal
from typing import Any

from rich.console import Console


def exit_quietly_in_dry_run(workflow: Any) -> None:
    """Let SIGPIPE end a dry run, as it ends any Unix tool. Python would print a traceback."""
    if workflow.output_settings.dryrun:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


class PlainConsole(Console):
    """A console that prints text as it is given, and discards it once the pipe is closed.

    Rich's own console would exit, and a real run must not be cut short with its jobs running.
    """

    def __init__(self, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def on_broken_pipe(self) -> None:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self.file.fileno())
