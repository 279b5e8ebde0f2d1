"""`nmt init` and `nmt run`."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from nmt.driver import bundle
from nmt.errors import UserError

_NOT_THIS_MACHINE = ("--profile", "--executor", "-e", "--jobs", "-j")


def init(
    folder: Annotated[
        Path, typer.Argument(help="The project's folder. It is created if it does not exist.")
    ],
) -> None:
    """Start a project that has a runnable example.

    Writes a configuration, a toy corpus to try it on, and a Slurm profile.
    """
    from nmt.corpus.toy import write_toy_corpus

    for name in ("config.yaml", "example", "slurm"):
        if (folder / name).exists():
            raise UserError(f"{folder / name} exists. Move it away, or choose another folder.")
    try:
        write_toy_corpus(folder / "example")
        shutil.copyfile(bundle.EXAMPLE, folder / "config.yaml")
        shutil.copytree(bundle.SLURM_PROFILE, folder / "slurm")
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}. Choose another.") from None
    print(f"Wrote config.yaml, example/ and slurm/ in {folder}. There, try: nmt run config.yaml")
    print(f"`nmt settings` describes every setting. The manual is in {bundle.MANUAL}")


def run(
    context: typer.Context,
    config: Annotated[Path, typer.Argument(help="The experiment's YAML file.")],
) -> None:
    """Run an experiment. Further arguments, such as --cores 2 or -n, go to Snakemake."""
    from nmt.settings.document import Document

    if str(config).startswith("-") and not config.exists():
        raise UserError(f"Put the configuration first: nmt run CONFIG {config} …")
    Document(config)  # report YAML errors here, since Snakemake would not give their line
    workflow = [f"--snakefile={bundle.SNAKEFILE}", f"--configfile={config.absolute()}"]
    arguments = [*with_cores(context.args), *workflow]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *arguments])


def with_cores(arguments: list[str]) -> list[str]:
    """Add `--cores=all` to the arguments for a local run, since Snakemake needs a core count.

    On a cluster the option is left out, since it would limit the cores of every job.
    """
    elsewhere = any(given.startswith(_NOT_THIS_MACHINE) for given in arguments)
    cores = [] if elsewhere or "SNAKEMAKE_PROFILE" in os.environ else ["--cores=all"]
    return [*cores, *arguments]
