"""Opening the MLflow store, with MLflow quiet, patient only briefly, and reporting to nobody."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from nmt.storage import replacing

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE = Path("mlflow.db")
ARTIFACTS = Path("mlartifacts")
# Relative to the output folder, whose path may hold characters that a URI cannot.
LOCAL_URI = f"sqlite:///{DATABASE}"
_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)

_TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # or the UI's server fetches one from the internet
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # it would start idle worker processes
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    # With MLflow's own values, a dead server blocks one call for four minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    _TIMEOUT: "10",
}


def configure() -> None:
    """Set MLflow's variables, unless the user has. Some are read when it is imported."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)


@contextmanager
def patiently() -> Iterator[None]:
    """For a large upload, which a server may copy elsewhere before it answers."""
    before = os.environ[_TIMEOUT]
    os.environ[_TIMEOUT] = str(max(600, int(before)))
    try:
        yield
    finally:
        os.environ[_TIMEOUT] = before


def connect(uri: str | None) -> "MlflowClient":
    """A client of `uri`, or of the store in the current folder."""
    configure()
    from mlflow import MlflowClient, set_tracking_uri
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if uri is None and not DATABASE.exists():
        # A crash halfway through its migrations would leave a store that MLflow cannot open.
        with replacing(DATABASE) as draft:
            # MLflow puts this location into SQL without escaping it: a URI has no quotes.
            SqlAlchemyStore(f"sqlite:///{draft}", ARTIFACTS.absolute().as_uri()).engine.dispose()
    elif uri is None:
        _follow_move()
    set_tracking_uri(uri or LOCAL_URI)  # older versions upload there, whatever the client has
    return MlflowClient(uri or LOCAL_URI)


def _follow_move() -> None:
    """MLflow stores where artifacts are as absolute URIs, and has no call to change them."""
    here = ARTIFACTS.absolute().as_uri()
    with closing(sqlite3.connect(DATABASE)) as database, database:
        query = "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
        before = database.execute(query).fetchone()[0].removesuffix("/0")
        if before != here:
            for table, column in _LOCATIONS:
                move = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                database.execute(move, (before, here))
