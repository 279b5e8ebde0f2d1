"""`nmt status`, `nmt clean` and `nmt redo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from nmt.driver.dag import Dag

Config = Annotated[Path, Argument(help="The experiment's YAML file.")]
Delete = Annotated[bool, Option("--delete", help="Remove it. Otherwise it is only listed.")]


def planned(config: Path, looking_only: bool = True) -> "Dag":
    """Plan the experiment, unless the user's own rules have yet to make some of its files."""
    from nmt.driver.dag import Dag
    from nmt.driver.own.phases import OwnRules

    if own_rules := OwnRules.from_config([config], {}):
        own_rules.require_corpora()
    return Dag.from_config([config], {}, looking_only)


def status(config: Config) -> None:
    """Show what is done, running or failed, and what would run next and why."""
    from nmt.driver.dag import Dag
    from nmt.driver.own.phases import OwnRules
    from nmt.driver.status import describe

    if own_rules := OwnRules.from_config([config], {}):
        print("\n".join(own_rules.describe()))
    else:
        print("\n".join(describe(Dag.from_config([config], {}, looking_only=True))))


def clean(config: Config, delete: Delete = False) -> None:
    """List what neither this configuration nor the last run of another one needs."""
    from nmt.driver.leftovers import clean_up

    for line in clean_up(planned(config), delete):
        print(line)


def redo(
    config: Config,
    stage: Annotated[str, Argument(help="Such as train or translate.")],
    name: Annotated[
        str | None, Argument(help="A job's name, or a system's. [default: all of the stage]")
    ] = None,
    delete: Delete = False,
) -> None:
    """Discard a result and all that was made from it, so that the next run makes them again."""
    from nmt.driver.redo import discard

    for line in discard(planned(config), stage, name, delete):
        print(line)
