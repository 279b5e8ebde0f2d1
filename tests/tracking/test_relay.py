"""The relay, against a real MLflow store."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from nmt.errors import UserError
from nmt.plan.store import Store
from nmt.tracking.connection import connect
from nmt.tracking.journal import Journal
from nmt.tracking.relay import sync
from tests.promises.make_fixtures import SYSTEMS, experiment

pytestmark = pytest.mark.lengthy


def query(store, sql):
    with closing(sqlite3.connect(store.output / "mlflow.db")) as database, database:
        return [row[0] for row in database.execute(sql)]


def test_failed_uploads_deletion_a_move_and_another_schema(tmp_path, monkeypatch):
    system = SYSTEMS["recurrent"] | {"export": {"register_as": "mine"}}
    _, store = experiment(tmp_path / "project", systems={"baseline": system})
    # MLflow keeps a connection for each URI, so each folder needs one of its own here.
    monkeypatch.setattr("nmt.tracking.connection.LOCAL_URI", f"sqlite:///{store.output}/mlflow.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")
    with monkeypatch.context() as patch, pytest.raises(UserError, match="Nothing is lost"):
        patch.setattr("nmt.tracking.relay.log_model", lambda *_: 1 / 0)
        sync(store)
    assert "bleu/dev" in query(store, "SELECT key FROM metrics")

    client = connect(f"sqlite:///{store.output}/mlflow.db")
    client.delete_experiment(client.get_experiment_by_name("experiment/stages").experiment_id)
    Journal(store.journal("new")).start("read", "more", {})
    sync(store)
    assert "read more" in query(store, "SELECT name FROM runs WHERE lifecycle_stage = 'active'")

    moved = Store(shutil.copytree(store.output, tmp_path / "moved"))
    query(moved, "UPDATE alembic_version SET version_num = 'other'")
    monkeypatch.setattr("nmt.tracking.connection.LOCAL_URI", f"sqlite:///{moved.output}/mlflow.db")
    with pytest.raises(UserError, match="mlflow db upgrade sqlite:///mlflow"):
        sync(moved)
    (source,) = query(moved, "SELECT source FROM model_versions")
    assert source.startswith(moved.output.as_uri())
