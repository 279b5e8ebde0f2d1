"""`nmt status`, `nmt clean` and `nmt redo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from nmt.driver.dag import Dag

Config = Annotated[Path, Argument(help="The experiment's YAML file.")]
Delete = Annotated[
    bool,
    Option(
        "--delete", help="Really delete the results. Without this option, they are only listed."
    ),
]


def planned(config: Path, looking_only: bool = True) -> "Dag":
    """Load the configuration and plan its jobs.

    It is an error if a corpus that the user's own Snakemake rules make does not exist yet. With
    `looking_only`, a missing output folder is not created.
    """
    from nmt.driver.dag import Dag
    from nmt.driver.own.phases import OwnRules

    if own_rules := OwnRules.from_config([config], {}):
        own_rules.require_corpora()
    return Dag.from_config([config], {}, looking_only)


def status(config: Config) -> None:
    """Show which jobs are done, running, failed or still to run.

    Each job that is still to run comes with the reason.
    """
    from nmt.driver.dag import Dag
    from nmt.driver.own.phases import OwnRules
    from nmt.driver.status import describe

    if own_rules := OwnRules.from_config([config], {}):
        print("\n".join(own_rules.describe()))
    else:
        print("\n".join(describe(Dag.from_config([config], {}, looking_only=True))))


def clean(config: Config, delete: Delete = False) -> None:
    """List or delete the stored results that are no longer needed.

    A result is kept if this configuration needs it, or if the last run of another configuration
    with the same output folder does.
    """
    from nmt.driver.unneeded import clean_up

    for line in clean_up(planned(config), delete):
        print(line)


def redo(
    config: Config,
    stage: Annotated[
        str, Argument(help="The stage whose results are discarded, such as train or translate.")
    ],
    name: Annotated[
        str | None, Argument(help="The name of a job or a system. [default: all jobs of the stage]")
    ] = None,
    delete: Delete = False,
) -> None:
    """Discard results, so that the next run makes them again.

    Everything that depends on them is discarded too.
    """
    from nmt.driver.redo import discard

    for line in discard(planned(config), stage, name, delete):
        print(line)
