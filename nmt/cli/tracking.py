"""`nmt ui` and `nmt sync`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nmt.errors import UserError

if TYPE_CHECKING:
    from nmt.plan.store import Store

Experiment = Annotated[
    Path | None,
    Argument(
        help="The experiment's YAML file or output folder. [default: the output folder in "
        "the current folder]"
    ),
]


def sync(experiment: Experiment = None) -> None:
    """Send MLflow the runs and metrics that it does not have yet.

    Jobs record their metrics in the output folder, so this also rebuilds an MLflow database that
    was deleted or damaged.
    """
    from nmt.tracking import relay

    relay.sync(find_store(experiment))


def ui(
    experiment: Experiment = None,
    port: Annotated[
        int, Option(min=1, max=65535, help="The port to listen on, at 127.0.0.1.")
    ] = 5000,
) -> None:
    """Serve MLflow's UI for an experiment, on this machine only."""
    from nmt.plan.plan import Plan
    from nmt.tracking.connection import LOCAL_URI
    from nmt.tracking.relay import ArtifactsMissing, Relay

    store = find_store(experiment)
    uri = Plan.load(store).tracking or LOCAL_URI
    if uri.startswith(("http", "databricks")):
        raise UserError(
            "This experiment logs to the MLflow server named by `tracking`, which has a UI of "
            "its own. Open that server's address."
        )
    relay = Relay(store)
    try:
        relay.sync()
    except ArtifactsMissing as error:
        print(f"Warning: {error}", file=sys.stderr)
    print("In a few seconds, open")
    for what, number in zip(("Systems:", "Stages: "), relay.experiment_ids.values(), strict=True):
        # Without `workflowType`, a first visit opens on an empty page about traces.
        page = f"#/experiments/{number}/runs?workflowType=machine_learning"
        print(f"  {what} http://127.0.0.1:{port}/{page}")
    print('If a page about traces opens, click "Model training" at the top left.', flush=True)
    os.chdir(store.output)
    server = ["server", f"--backend-store-uri={uri}", "--host=127.0.0.1", f"--port={port}"]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "mlflow", *server, "--workers=1"])


def find_store(experiment: Path | None) -> "Store":
    """The store of the experiment that is given by its configuration file or its output folder.

    With None, the output folder is the current folder or one directly in it. If there are several,
    one must be called `results`, and that one is used.
    """
    from nmt.plan.store import Store
    from nmt.settings.loading import load_global_settings

    if experiment is None:
        found = [
            folder
            for folder in (Path(), *Path().iterdir())
            if os.access(Store(folder).plan, os.R_OK)
        ]
        if Path("results") not in found and len(found) > 1:
            raise UserError(
                "There are several output folders here. Name one of these experiments: "
                f"{', '.join(map(str, sorted(found)))}."
            )
        experiment = found[0] if len(found) == 1 else Path("results")
    elif experiment.is_file():
        experiment = Path(load_global_settings(experiment).output).expanduser()
    elif not experiment.exists():
        raise UserError(f"There is no file or folder {experiment}.")
    return Store(experiment.absolute())
