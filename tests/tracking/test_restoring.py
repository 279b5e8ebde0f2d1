"""Damage to a real MLflow store, to the journals, and to a sync that is under way."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from nmt.errors import UserError
from nmt.tracking import database
from nmt.tracking.relay import ArtifactsMissing, Relay, sync

pytestmark = [pytest.mark.lengthy, pytest.mark.xdist_group("tracking")]


def test_checking_is_exact_and_imports_no_mlflow(tracked):
    assert not tracked.is_up_to_date()  # the folder has moved
    tracked.sync()
    for (location,) in tracked.query(
        "SELECT source FROM model_versions UNION SELECT artifact_location FROM logged_models"
    ):
        assert location.startswith(tracked.artifacts.as_uri())
    tracked.runs()  # as browsing does
    assert tracked.is_up_to_date()
    tracked.journal("read", "train").notice("More.")
    assert not tracked.is_up_to_date()
    program = "import sys, nmt.tracking.sync_state; sys.exit('mlflow' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_deleted_and_truncated_artifacts_are_restored(tracked):
    tracked.sync()
    files, content = tracked.files().keys(), tracked.content()
    names = ("*.svg", "config.yaml", "model.safetensors", "serving.py")
    originals = {
        path: path.read_bytes() for path in (min(tracked.artifacts.rglob(n)) for n in names)
    }
    for harm in (os.remove, lambda path: os.truncate(path, 20)):
        for path in originals:
            harm(path)
            assert not tracked.is_up_to_date()
        tracked.sync()
        assert {path: path.read_bytes() for path in originals} == originals
    shutil.rmtree(tracked.artifacts)
    assert not tracked.is_up_to_date()
    tracked.sync()
    assert (tracked.files().keys(), tracked.content()) == (files, content)


def test_a_damaged_result_never_replaces_the_model_in_mlflow(tracked):
    files = tracked.files()
    for path in tracked.store.root.glob("select/*/model/model.safetensors"):
        os.truncate(path, 20)
    for path in tracked.artifacts.rglob("MLmodel"):
        path.unlink()
    tracked.sync()
    assert tracked.files() == {path: size for path, size in files.items() if path.name != "MLmodel"}


def test_a_damaged_database_is_kept_and_rebuilt(tracked, capsys):
    content, damaged = tracked.content(), tracked.database.read_bytes()[:100_000]
    tracked.database.write_bytes(damaged)
    tracked.sync()
    (aside,) = tracked.store.output.glob("mlflow.db.damaged-*")
    assert aside.read_bytes() == damaged and str(aside) in capsys.readouterr().err
    assert tracked.content() == content


@pytest.mark.parametrize(
    "harm",
    [
        lambda whole: b"",
        lambda whole: whole[:-1],
        lambda whole: whole[:-4096],
        lambda whole: b"not a database" * 999,
        lambda whole: whole[:8192] + bytes(len(whole) - 8192),
    ],
)
def test_each_kind_of_damage_is_recognised(synced, tmp_path, monkeypatch, harm):
    monkeypatch.chdir(tmp_path)
    shutil.copy(synced / "results/mlflow.db", tmp_path)
    assert not database.is_damaged()
    database.DATABASE.write_bytes(harm(database.DATABASE.read_bytes()))
    assert database.is_damaged()


def test_a_lock_a_full_disk_and_another_schema_are_not_damage(tracked, monkeypatch):
    def on_a_full_disk(*arguments, connect=sqlite3.dbapi2.connect, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 1")  # the file cannot grow
        return connection

    monkeypatch.setattr(database, "_LOCK_TIMEOUT", 0)
    with closing(sqlite3.connect(tracked.database)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(UserError, match="Close the program that has locked"):
            sync(tracked.store)

    journal = tracked.journal("train", "first.seed1")
    for step in range(10, 500):
        journal.metrics({"mine": 1.0}, step)
    with monkeypatch.context() as patch, pytest.raises(UserError, match="Free some disk space"):
        patch.setattr(sqlite3.dbapi2, "connect", on_a_full_disk)
        sync(tracked.store)
    assert not tracked.is_up_to_date()
    tracked.sync()
    assert len(tracked.history(tracked.runs()["first.seed1"], "mine")) == 490

    tracked.query("UPDATE alembic_version SET version_num = 'other'")
    monkeypatch.setattr("nmt.tracking.connection.LOCAL_URI", f"{tracked.uri}?timeout=1")  # uncached
    with pytest.raises(UserError, match="mlflow db upgrade sqlite:///mlflow"):
        sync(tracked.store)
    assert not list(tracked.store.output.glob("mlflow.db.*"))


def test_a_deleted_database_gets_its_records_before_an_unwritable_store_its_artifacts(tracked):
    content, relay = tracked.content(), Relay(tracked.store)
    tracked.sync()
    tracked.database.unlink()
    assert not tracked.is_up_to_date()
    shutil.rmtree(tracked.artifacts)
    tracked.artifacts.touch()  # unlike permissions, this stops root too
    with pytest.raises(ArtifactsMissing, match=f"Make {tracked.artifacts} a folder that is writ"):
        relay.sync()
    assert tracked.content()[:3] == content[:3] and not tracked.is_up_to_date()

    tracked.artifacts.unlink()
    relay.tick()
    assert tracked.content() == content
    assert len(list(tracked.artifacts.rglob("model.safetensors"))) == 2


def test_a_sync_that_is_killed_at_any_call_is_completed(tracked, monkeypatch):
    from mlflow import MlflowClient

    class Killed(BaseException):
        pass

    def dying_once_after(call):
        def method(*arguments, **options):
            setattr(MlflowClient, call.__name__, call)
            call(*arguments, **options)
            raise Killed

        return method

    content, run_id = tracked.content(), tracked.runs()["first.seed1"].info.run_id
    for table in ("metrics", "latest_metrics", "params", "tags", "runs"):
        tracked.query(f"DELETE FROM {table} WHERE run_uuid = '{run_id}'")
    tracked.query(f"DELETE FROM logged_models WHERE source_run_id = '{run_id}'")
    tracked.query("DELETE FROM model_versions")
    for name in (
        *("create_run", "log_batch", "set_terminated", "log_text", "create_logged_model"),
        *("log_model_artifacts", "log_outputs", "create_model_version"),
    ):
        monkeypatch.setattr(MlflowClient, name, dying_once_after(getattr(MlflowClient, name)))
        with pytest.raises(Killed):
            sync(tracked.store)
        assert not tracked.is_up_to_date()
    tracked.sync()
    assert tracked.content() == content


def test_lost_journals_remove_nothing(tracked):
    tracked.sync()
    content, files = tracked.content(), tracked.files()
    journals = sorted(tracked.store.journals.iterdir())
    training = tracked.journal("train", "first.seed1").path
    for paths in ([path for path in journals if path != training], [training]):
        for path in paths:
            os.truncate(path, path.stat().st_size - 30)
        tracked.sync()
    for path in journals:
        os.truncate(path, min(path.stat().st_size, 330))  # little but the first record is left
    tracked.sync()
    for path in set(journals) - {training}:
        path.unlink()
    tracked.sync()
    shutil.rmtree(tracked.store.journals)
    for path in tracked.store.runs.iterdir():
        path.write_bytes(b"")
    tracked.sync()
    assert (tracked.content(), tracked.files()) == (content, files)
