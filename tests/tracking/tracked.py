"""A tiny experiment that runs in this process, and its real MLflow store."""

import sqlite3
from contextlib import closing

import yaml

from nmt.plan.plan import Plan
from nmt.plan.store import Store
from nmt.tracking import connection
from nmt.tracking.journal import Journal
from nmt.tracking.relay import sync
from nmt.tracking.sync_state import is_up_to_date
from tests.in_process import run_in_process
from tests.promises import make_fixtures

PAIRS = {"source": "en", "target": "de"}
_MODEL = {"heads": 2, "feed_forward": 4}
SETTINGS = {
    "data": make_fixtures.SETTINGS["data"] | {"test": {"news": PAIRS}},
    "validation": {"samples": 1},
    "systems": {
        "first": {"model": _MODEL, "export": {"register_as": "mine"}},
        "second": {"model": _MODEL | {"feed_forward": 8}},
    },
}


class Tracked:
    def __init__(self, folder, monkeypatch):
        self.config, self.store = folder / "my.yaml", Store(folder / "results")
        self.database = self.store.output / "mlflow.db"
        self.artifacts = self.store.output / "mlartifacts"
        # MLflow caches by URI and by run, so a process cannot go from one folder to its copy.
        self.uri = f"sqlite:///{self.database}"
        monkeypatch.setattr(connection, "LOCAL_URI", self.uri)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", "")
        monkeypatch.setenv("MLFLOW_SQLALCHEMYSTORE_POOLCLASS", "NullPool")
        connection.configure()
        monkeypatch.setattr("mlflow.tracking._tracking_service.utils._tracking_uri", self.uri)
        from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

        _artifact_repos_cache.clear()

    @property
    def plan(self):
        return Plan.load(self.store)

    @property
    def client(self):
        return connection.connect(self.uri)

    def is_up_to_date(self):
        return is_up_to_date(self.store, self.plan)

    def sync(self):
        sync(self.store)
        assert self.is_up_to_date()

    def rerun(self, **changes):
        self.config.write_text(yaml.safe_dump(yaml.safe_load(self.config.read_text()) | changes))
        run_in_process(self.config)
        self.sync()

    def journal(self, stage, name):
        (job,) = (j for j in self.plan.jobs.values() if (j.stage, j.name) == (stage, name))
        return Journal(self.store.journal(job.key))

    def runs(self, experiment="experiment"):
        """The active runs by name. No two have the same name."""
        found = self.client.search_runs(
            [self.client.get_experiment_by_name(experiment).experiment_id]
        )
        by_name = {run.info.run_name: run for run in found}
        assert len(by_name) == len(found)
        return by_name

    def history(self, run, metric):
        points = self.client.get_metric_history(run.info.run_id, metric)
        return sorted((point.step, point.value) for point in points)

    def query(self, sql):
        with closing(sqlite3.connect(self.database)) as database, database:
            return database.execute(sql).fetchall()

    def content(self):
        """What a user sees in the store, without its random ids."""
        of_runs = "FROM runs JOIN {} USING (run_uuid)"
        return [
            sorted(self.query(sql))
            for sql in (
                "SELECT name, status, start_time, end_time FROM runs",
                f"SELECT name, key, step, value {of_runs.format('metrics')}",
                f"SELECT name, key, value {of_runs.format('params')}",
                f"SELECT name, key, value {of_runs.format('tags')} "
                "WHERE key NOT LIKE 'nmt.%' AND key != 'model'",
                "SELECT name, status FROM logged_models",
                "SELECT name, version FROM model_versions",
            )
        ]

    def files(self):
        """The size of each artifact."""
        return {path: path.stat().st_size for path in self.artifacts.rglob("*") if path.is_file()}
