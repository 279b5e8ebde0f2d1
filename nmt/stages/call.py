"""Translate a dev or test set with a user's command, through its standard input and output."""

import shlex

from nmt.errors import UserError
from nmt.plan.arguments.outside import Call
from nmt.programs import run_program
from nmt.stages.collect import save_translation
from nmt.stages.context import Context


def run(job: Context, given: Call) -> None:
    sources, who = given.test_set.sources(), f"The command `{given.command}`"
    sent = [source for source in sources if source]  # some programs skip blank lines
    text = "".join(f"{line}\n" for line in sent).encode()
    printed = run_program(who, shlex.split(given.command), given.folder, text)
    try:
        lines = printed.decode("utf-8-sig").removesuffix("\n").split("\n") if printed else []
    except UnicodeDecodeError:
        raise UserError(f"{who} wrote text that is not UTF-8. Make it write UTF-8.") from None
    if len(lines) != len(sent):
        raise UserError(
            f"{who} wrote {len(lines):,} lines for {len(sent):,} input lines. It must write one "
            "line for each, and send any other output to standard error."
        )
    received = iter(lines)
    save_translation(
        job, f"`{given.command}`", [source and next(received) for source in sources], sources
    )
