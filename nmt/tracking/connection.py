"""Connecting to MLflow, with its telemetry off, its log quiet and its timeouts short."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from nmt.storage import replacing
from nmt.tracking.database import ARTIFACTS, DATABASE, follow_move, remove_companions

if TYPE_CHECKING:
    from mlflow import MlflowClient

# Relative to the output folder, whose path may hold characters that a URI cannot.
LOCAL_URI = f"sqlite:///{DATABASE}"

_TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # or the UI's server fetches one from the internet
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # it would start idle worker processes
    # It logs a traceback for each error of its database, which the relay explains in a line.
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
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
    """Lengthen the timeout for a large upload, which a server may copy before it answers."""
    before = os.environ[_TIMEOUT]
    os.environ[_TIMEOUT] = str(max(600, int(before)))
    try:
        yield
    finally:
        os.environ[_TIMEOUT] = before


def connect(uri: str | None) -> "MlflowClient":
    """A client of `uri`, or of the store in the current folder, which is created if need be."""
    configure()
    from mlflow import MlflowClient, set_tracking_uri
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if uri is None:
        # A pooled connection would go on writing to a file that has been deleted or set aside.
        os.environ["MLFLOW_SQLALCHEMYSTORE_POOLCLASS"] = "NullPool"
        if not DATABASE.exists():
            remove_companions()
            # A crash halfway through its migrations would leave a store that MLflow cannot open.
            with replacing(DATABASE) as draft:
                # MLflow puts this location into SQL without escaping it: a URI has no quotes.
                location = ARTIFACTS.absolute().as_uri()
                SqlAlchemyStore(f"sqlite:///{draft}", location).engine.dispose()
        follow_move()
    set_tracking_uri(uri or LOCAL_URI)  # older versions upload there, whatever the client has
    return MlflowClient(uri or LOCAL_URI)
