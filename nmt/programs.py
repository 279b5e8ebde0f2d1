"""Running a program that the user has named, without a shell."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from nmt.errors import UserError


def run_program(
    who: str,
    words: Sequence[str],
    folder: Path,
    standard_input: bytes = b"",
    environment: Mapping[str, str] | None = None,
) -> bytes:
    """Run a program in `folder`, and return its standard output.

    `who` is the subject of any error message, such as the name of the system that runs the program.
    """
    try:
        done = subprocess.run(
            words, cwd=folder, input=standard_input, capture_output=True, env=environment
        )
    except OSError as error:
        raise UserError(f"{who} cannot run {words[0]}: {error.strerror}.") from None
    if done.returncode:
        said = done.stderr.decode("utf-8", "replace").strip()[-500:]
        raise UserError(f"{who} ended with status {done.returncode}: {said}")
    return done.stdout
