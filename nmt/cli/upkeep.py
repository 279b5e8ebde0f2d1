"""`nmt status` and `nmt clean`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Config = Annotated[Path, Argument(help="The experiment's YAML file.")]


def status(config: Config) -> None:
    """Show what is done, running or failed, and what would run next and why."""
    from nmt.driver.dag import Dag
    from nmt.driver.status import describe

    print("\n".join(describe(Dag.from_config([config], {}, looking_only=True))))


def clean(
    config: Config,
    delete: Annotated[
        bool, Option("--delete", help="Remove it. Otherwise it is only listed.")
    ] = False,
) -> None:
    """List what no system of the configuration uses any more."""
    from nmt.driver.dag import Dag
    from nmt.driver.leftovers import clean_up

    for line in clean_up(Dag.from_config([config], {}, looking_only=True), delete):
        print(line)
