"""External metrics: the commands in `scoring.commands`, which print a score per sentence."""

import math
import re
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from nmt.errors import UserError
from nmt.programs import run_program

_LAST_NUMBER = re.compile(r"(?:^|[\s:=])([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*$")


def sentence_scores(
    name: str,
    command: str,
    texts: Mapping[str, Sequence[str]],
    folder: Path,
    environment: Mapping[str, str] | None = None,
) -> list[float]:
    """Run the command in `folder` without a shell, and return its score for each sentence.

    `texts` maps a name such as `translation` to lines. Each is written to a temporary file, whose
    path replaces `{translation}` and so on in the command.
    """
    count = len(texts["translation"])
    with tempfile.TemporaryDirectory() as scratch:
        words = shlex.split(command)
        for field, lines in texts.items():
            path = Path(scratch, f"{field}.txt")
            path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
            words = [word.replace(f"{{{field}}}", str(path)) for word in words]
        printed = run_program(f"The metric {name}", words, folder, environment=environment)

    lines = printed.decode("utf-8", "replace").splitlines()
    scores = [float(found[1]) for line in lines if (found := _LAST_NUMBER.search(line))]
    if len(scores) == count + 1 and math.isclose(scores[-1], fmean(scores[:-1]), abs_tol=0.01):
        scores.pop()  # COMET prints the mean as its last line
    if len(scores) != count or not all(map(math.isfinite, scores)):
        raise UserError(
            f"The metric {name} printed {len(scores):,} scores for {count:,} sentences. It must "
            "print one line per sentence, and each line must end with a finite number."
        )
    return scores


def signature_of(command: str) -> str:
    return f"command:{' '.join(command.split())}"
