"""The `nmt` command. Each subcommand imports what it needs when it runs, to keep `--help` quick."""

import logging
from typing import Annotated

import typer

import nmt
from nmt.cli import (
    align,
    check,
    compare,
    corpora,
    experiments,
    inspect,
    rescore,
    score,
    serve,
    settings,
    tracking,
    translate,
    upkeep,
)
from nmt.driver.bundle import MANUAL
from nmt.errors import exit_on_user_error

app = typer.Typer(
    help="From raw text to a scored translation model.",
    epilog=f"\b\nThe manual is in {MANUAL}",  # \b keeps the path on one line
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(experiments.init)
_PASSING_ON = {"allow_extra_args": True, "ignore_unknown_options": True}
app.command(context_settings=_PASSING_ON)(experiments.run)
app.command(context_settings=_PASSING_ON)(check.check)
app.command()(settings.settings)
app.command()(upkeep.status)
app.command()(upkeep.clean)
app.command()(upkeep.redo)
app.command()(translate.translate)
app.command()(serve.serve)
app.command()(score.score)
app.command()(compare.compare)
app.command()(rescore.rescore)
app.command()(align.align)
app.command()(align.similarity)
app.command()(inspect.inspect)
app.command()(corpora.corpora)
app.command()(tracking.ui)
app.command()(tracking.sync)


@app.callback(invoke_without_command=True)
def options(
    version: Annotated[bool, typer.Option("--version", help="Print nmt's version.")] = False,
) -> None:
    if version:
        print(nmt.__version__)
        raise typer.Exit


def main() -> None:
    logging.basicConfig(format="Warning: %(message)s")
    with exit_on_user_error():
        app(prog_name="nmt")
