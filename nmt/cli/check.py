"""`nmt check`."""

import signal
from typing import Annotated

import typer

from nmt.cli.experiments import with_cores
from nmt.cli.upkeep import Config, planned
from nmt.errors import UserError


def check(
    context: typer.Context,
    config: Config,
    profile: Annotated[
        str | None, typer.Option(help="The Snakemake profile of a cluster, such as slurm.")
    ] = None,
    wait: Annotated[
        float, typer.Option(min=0, help="Minutes to wait for a job to leave Slurm's queue.")
    ] = 15,
) -> None:
    """Test a cluster, or this machine, before a long run.

    Short jobs check the shared file system, the GPUs, the network and your data, and train for a
    few steps to measure speed and memory. Further arguments, such as --cores 2, go to Snakemake.
    """
    from nmt.check.findings import Status, lines
    from nmt.check.session import Check

    if any(argument.startswith(("--config", "-C")) for argument in context.args):
        raise UserError(
            "`nmt check` reads its settings from the file alone, and does not take --config. "
            "Write the settings in the configuration file."
        )
    for number in (signal.SIGTERM, signal.SIGHUP):  # cancel the check's jobs on these, as on Ctrl-C
        signal.signal(number, signal.default_int_handler)
    session = Check(planned(config, looking_only=False), wait)
    chosen = [f"--profile={profile}"] if profile else []
    findings = session.run(with_cores([*chosen, *context.args]))

    print("\n".join(lines(findings)))
    statuses = {finding.status for finding in findings}
    if Status.FAILED in statuses:
        print(f"The run would fail. Logs: {session.logs}")
    elif Status.UNKNOWN in statuses:
        print(f"The check is incomplete. Logs: {session.logs}")
    else:
        print("Ready to run.")
        return
    raise typer.Exit(1)
