"""Failures that are shown as a message, without a traceback."""

import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice


class UserError(Exception):
    """An error that the user can fix. Its message names the cause and what to do about it."""


class TransientError(UserError):
    """A failure that may not recur, such as a lost node. The job is retried."""


class ReadingError(UserError):
    """A file that cannot be read with the current settings.

    The message is `problem` followed by `advice`, which names a corpus setting that would help. A
    caller that has no such settings, such as the reader of glossaries, shows `problem` with its
    own advice.
    """

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem} {advice}".strip())
        self.problem = problem


class SettingError(UserError):
    """A bad value for a setting that was passed as an argument, and not read from a file.

    The message is `setting: problem`. A command shows `problem` after the name of its own option.
    """

    def __init__(self, problem: str, setting: str = "") -> None:
        super().__init__(f"{setting}: {problem}" if setting else problem)
        self.problem, self.setting = problem, setting


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)


def first_line(error: Exception) -> str:
    """The first line of a library's error, for quoting in a message of our own."""
    return str(error).strip().partition("\n")[0]


def listing(names: Iterable[str], most: int = 12) -> str:
    """Join the first `most` names with commas, for use in a message."""
    shown = [
        textwrap.shorten(name, 60, placeholder="…") or "(empty)" for name in islice(names, most + 1)
    ]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "") or "nothing"
