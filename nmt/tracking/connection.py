"""Connecting to MLflow, with its telemetry off, its log quiet and its timeouts short."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from nmt.storage import replacing
from nmt.tracking.database import ARTIFACTS, DATABASE, follow_move, remove_sidecars

if TYPE_CHECKING:
    from mlflow import MlflowClient

# Relative to the output folder, whose absolute path may have characters that a URI cannot hold.
LOCAL_URI = f"sqlite:///{DATABASE}"

_TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # otherwise the UI downloads a catalogue
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # it would start idle worker processes
    # MLflow logs a traceback for each database error. The relay prints a short message instead.
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    # With MLflow's defaults, an unreachable server blocks each call for four minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    _TIMEOUT: "10",
}


def configure() -> None:
    """Set MLflow's environment variables unless the user has. Call this before importing MLflow."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)


@contextmanager
def long_timeout() -> Iterator[None]:
    """Raise the HTTP timeout for a large upload, which the server may copy before it responds."""
    before = os.environ[_TIMEOUT]
    os.environ[_TIMEOUT] = str(max(600, int(before)))
    try:
        yield
    finally:
        os.environ[_TIMEOUT] = before


def connect(uri: str | None) -> "MlflowClient":
    """Return a client for `uri`. If that is None, use or create the store in the current folder."""
    configure()
    from mlflow import MlflowClient, set_tracking_uri
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    if uri is None:
        # A pooled connection would keep writing to a database file that has been deleted or
        # renamed.
        os.environ["MLFLOW_SQLALCHEMYSTORE_POOLCLASS"] = "NullPool"
        if not DATABASE.exists():
            remove_sidecars()
            # A crash halfway through its migrations would leave a store that MLflow cannot open.
            with replacing(DATABASE) as draft:
                # MLflow puts this location into SQL unescaped, so pass a URI, which has no quotes.
                location = ARTIFACTS.absolute().as_uri()
                SqlAlchemyStore(f"sqlite:///{draft}", location).engine.dispose()
        follow_move()
    set_tracking_uri(uri or LOCAL_URI)  # older MLflow uploads to this global URI, not the client's
    return MlflowClient(uri or LOCAL_URI)
