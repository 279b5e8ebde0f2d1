"""Sending a view's status, params, tags and metrics to its MLflow run."""

import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from nmt.tracking import matching
from nmt.tracking.journal import metric_name
from nmt.tracking.matching import KEY, NAME, SELECTED_AT, SUPERSEDED, milliseconds
from nmt.tracking.sync_state import digest_of
from nmt.tracking.views import RunView

_SENT = "nmt.records"  # the tag that holds `state_of` the view when it was last sent
_KIND = {"mlflow.experimentKind": "custom_model_development"}  # the UI then shows runs, not traces
_BATCH = 1000  # the most metric points that MLflow accepts in one call


def state_of(view: RunView) -> str:
    """A fingerprint of a view and its journal, for detecting whether it must be sent again."""
    return f"{view.history.bookmark} {digest_of(view)}"


class Experiment:
    """An MLflow experiment, which is created or restored if need be."""

    def __init__(self, client: Any, name: str, artifact_location: str | None) -> None:
        self._client = client
        found = client.get_experiment_by_name(name)
        # a deleted experiment blocks its name, and accepts no runs
        if found and found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        self.id: str = (
            found.experiment_id
            if found
            else client.create_experiment(name, artifact_location, _KIND)
        )

    def runs(self, key: str | None = None) -> dict[str, list[Any]]:
        """All of nmt's runs by key, or only those with `key`. Deleted runs are included."""
        from mlflow.entities import ViewType

        query = f"tags.`{KEY}` = '{key}'" if key else ""
        found, token = defaultdict(list), None
        while True:
            page = self._client.search_runs([self.id], query, ViewType.ALL, page_token=token)
            for run in page:
                if KEY in run.data.tags:
                    found[run.data.tags[KEY]].append(run)
            if not (token := page.token):
                return found

    def send(self, view: RunView, runs: list[Any]) -> Any | None:
        """Update or create the view's run and return it, and supersede the other `runs`.

        Return None if the view is itself superseded and none of its existing runs matches it.
        """
        run = matching.run_for(view, runs)
        for other in runs:
            if other is not run:
                self.supersede(other)
        if run is None:
            if runs and view.superseded:
                return None
            tags = {KEY: view.key, NAME: view.name, SUPERSEDED: str(view.superseded).lower()}
            began = milliseconds(view.history.began)
            run = self._client.create_run(self.id, began, tags, view.name)
        # If MLflow's end time is later than the journal's, the journal has lost records. The run
        # then keeps the status that it has in MLflow.
        journal_is_behind = (run.info.end_time or 0) > milliseconds(view.history.status_time)
        if matching.is_active(run):
            if run.data.tags.get(_SENT) != state_of(view):
                self._send_records(view, run, keep_status=journal_is_behind)
                run = self._client.get_run(run.info.run_id)
            self._label(run, None if view.superseded else view.name, view.superseded)
        return run

    def supersede(self, run: Any) -> None:
        if matching.is_active(run):
            self._label(run, None, superseded=True)

    def _label(self, run: Any, name: str | None, superseded: bool) -> None:
        """Set a run's name and its `superseded` tag."""
        client, run_id = self._client, run.info.run_id
        if (shown := matching.name_for(run, name, superseded)) != run.info.run_name:
            client.update_run(run_id, name=shown)
        if superseded and run.info.status == "RUNNING":  # nothing will finish it
            client.update_run(run_id, status="KILLED")
        for tag, value in {SUPERSEDED: str(superseded).lower(), NAME: name}.items():
            if value and run.data.tags.get(tag) != value:
                client.set_tag(run_id, tag, value)

    def _send_records(self, view: RunView, run: Any, keep_status: bool) -> None:
        """Send a view's metrics, params, tags and status.

        The tag that marks them as sent is set last, so that an interrupted call is repeated.
        """
        from mlflow.entities import Metric, Param, RunTag

        client, run_id, shown = self._client, run.info.run_id, run.data
        points = _new_points(view, run)
        while batch := list(islice(points, _BATCH)):
            client.log_batch(run_id, batch)

        now, latest = milliseconds(time.time()), shown.metrics
        metrics = [
            Metric(name, value, now, 0)
            for name, value in (view.scores | view.figures).items()
            if not matching.is_same_value(latest.get(name), value)
        ]
        params = [Param(k, str(v)) for k, v in view.params.items() if k not in shown.params]
        tags = {metric_name(name): value for name, value in view.tags.items()}
        tags |= {SELECTED_AT: str(view.selected_at)} if view.selected_at else {}
        changed = [
            RunTag(name, value)
            for name, value in tags.items()
            if shown.tags.get(name) != value and not (keep_status and name in shown.tags)
        ]
        client.log_batch(run_id, metrics, params, changed)
        for name in shown.tags.keys() - tags.keys():
            if name.startswith("sha256."):  # of a set that was renamed or removed
                client.delete_tag(run_id, name)

        if view.status != "RUNNING" and not keep_status:
            client.set_terminated(run_id, view.status, milliseconds(view.history.status_time))
        elif run.info.status != "RUNNING" and not keep_status:
            client.update_run(run_id, status="RUNNING")
        client.set_tag(run_id, _SENT, state_of(view))


def _new_points(view: RunView, run: Any) -> Iterator[Any]:
    """Yield the curve points that the run lacks, reading the journal from the last bookmark.

    A resumed training repeats the steps since its checkpoint. Those steps are not sent twice.
    """
    from mlflow.entities import Metric

    if not view.has_curves:
        return
    journal, bookmark = view.history.journal, run.data.tags.get(_SENT, "").partition(" ")[0]
    last_steps = {metric.key: metric.step for metric in run.data.to_proto().metrics}
    for record, _ in journal.stream(journal.offset_of(bookmark)):
        for name, value in record["values"].items() if record["kind"] == "metrics" else ():
            if view.planned:
                name = view.planned.curve_name(name, view.history.values["monitored"])
            if record["step"] > last_steps.get(name := metric_name(name), -1):
                last_steps[name] = record["step"]
                yield Metric(name, value, milliseconds(record["time"]), record["step"])
