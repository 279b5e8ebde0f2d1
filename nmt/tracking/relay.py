"""The relay from the journals into MLflow.

It keeps no state: each run's tags say how much of it MLflow has. So it can die, or find the
server dead, at any moment, and the next call sends what is missing.
"""

import hashlib
import time
from contextlib import chdir
from typing import Any

from nmt.errors import UserError
from nmt.locks import Lock
from nmt.plan.plan import Plan
from nmt.plan.store import Store
from nmt.tracking.connection import ARTIFACTS, LOCAL_URI, connect, patiently
from nmt.tracking.models import log_model, register
from nmt.tracking.pictures import attention_picture
from nmt.tracking.views import RunView, views

KEY, SENT, MODEL, REGISTERED = "nmt.key", "nmt.sent", "model", "registered_as"
_KIND = {"mlflow.experimentKind": "custom_model_development"}  # the UI then shows runs, not traces


def sync(store: Store) -> str:
    """Send MLflow what it does not have yet, and return the id of the systems' experiment."""
    plan = Plan.load(store)
    with Lock(store.lock("relay")), chdir(store.output):
        pending = list(views(store, plan))
        try:
            client = connect(plan.tracking)
            location = None if plan.tracking else ARTIFACTS.absolute().as_uri()
            names = dict.fromkeys([plan.name, *(view.experiment for view in pending)])
            experiments = {name: _Experiment(client, name, location) for name in names}
            for view in pending:
                experiments[view.experiment].send(view)
            # Last, so that a failed upload withholds no score.
            for view in pending:
                experiments[view.experiment].send_model(view)
            return experiments[plan.name].id
        except Exception as error:  # MLflow passes on the errors of whatever its store is made of
            raise UserError(_explanation(error, store, plan)) from None


def _explanation(error: Exception, store: Store, plan: Plan) -> str:
    if "database schema" in str(error):
        return (
            "Another version of MLflow wrote this store. If it was an older one, go to "
            f"{store.output} and run `mlflow db upgrade {plan.tracking or LOCAL_URI}`; else "
            "upgrade "
            "MLflow. Then `nmt sync` sends the records."
        )
    cause = str(error).partition("\n")[0][:300]
    return (
        f"MLflow could not be updated ({cause}). Nothing is lost: the next run or `nmt sync` "
        "sends the records."
    )


class _Experiment:
    def __init__(self, client: Any, name: str, artifact_location: str | None) -> None:
        from mlflow.entities import ViewType

        self._client = client
        found = client.get_experiment_by_name(name)
        if found and found.lifecycle_stage == "deleted":  # it keeps its name, and takes no runs
            client.restore_experiment(found.experiment_id)
        self.id: str = (
            found.experiment_id
            if found
            else client.create_experiment(name, artifact_location, _KIND)
        )
        self._runs: dict[str, Any] = {}
        token = None
        while True:
            page = client.search_runs([self.id], run_view_type=ViewType.ALL, page_token=token)
            self._runs |= {run.data.tags.get(KEY): run for run in page}
            if not (token := page.token):
                break

    def send(self, view: RunView) -> None:
        """If this is cut off it is repeated, and MLflow stores an identical point once."""
        client = self._client
        if view.key not in self._runs:
            began = _milliseconds(view.began)
            self._runs[view.key] = client.create_run(self.id, began, {KEY: view.key}, view.name)
        run = self._runs[view.key]
        points, sent, samples = run.data.tags.get(SENT, "0::0").split(":")
        digest = hashlib.sha256(repr(view).encode()).hexdigest()[:16]
        if sent == digest or run.info.lifecycle_stage == "deleted":
            return

        run_id = run.info.run_id
        metrics, params, tags = _news(view, run, int(points))
        if params or tags or view.status != "RUNNING":  # artifacts change only then
            for name, text in view.artifacts.items():
                client.log_text(run_id, text, name)
        for sample in view.samples[int(samples) :]:
            name = f"samples/{sample['number']}/step{sample['step']:07}.svg"
            client.log_text(run_id, attention_picture(sample), name)
        client.log_batch(run_id, metrics, params, tags)
        if view.status != "RUNNING":
            client.set_terminated(run_id, view.status, _milliseconds(view.ended))
        elif run.info.status != "RUNNING":
            client.update_run(run_id, status="RUNNING")
        client.set_tag(run_id, SENT, f"{len(view.curves)}:{digest}:{len(view.samples)}")

    def send_model(self, view: RunView) -> None:
        client, run = self._client, self._runs[view.key]
        if not view.model or run.info.lifecycle_stage == "deleted":
            return
        if MODEL not in run.data.tags:
            with patiently():
                log_model(client, run, view.model)
            client.set_tag(run.info.run_id, MODEL, f"runs:/{run.info.run_id}/model")
        if view.register_as and view.register_as != run.data.tags.get(REGISTERED):
            register(client, run, view.register_as)
            client.set_tag(run.info.run_id, REGISTERED, view.register_as)


def _news(view: RunView, run: Any, points: int) -> tuple[list[Any], list[Any], list[Any]]:
    """The metrics, params and tags that a run lacks, which has the curves' first `points`."""
    from mlflow.entities import Metric, Param, RunTag

    metrics = [
        Metric(_allowed(point.name), point.value, _milliseconds(point.time), point.step)
        for point in view.curves[points:]
    ]
    metrics += [
        Metric(_allowed(name), value, _milliseconds(time.time()), 0)
        for name, value in view.scores.items()
        if run.data.metrics.get(_allowed(name)) != value
    ]
    params = [Param(k, str(v)) for k, v in view.params.items() if k not in run.data.params]
    tags = {_allowed(name): value for name, value in view.tags.items()}
    return metrics, params, [RunTag(k, v) for k, v in tags.items() if run.data.tags.get(k) != v]


def _milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def _allowed(metric: str) -> str:
    """MLflow refuses the name `chrf++`."""
    return metric.replace("+", "p")
