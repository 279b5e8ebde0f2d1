"""The relay, which copies new records from the journals to MLflow.

Each MLflow run has tags that record how much has been sent. If the relay or the server stops at any
point, the next sync resumes from there.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from typing import Any

from nmt.errors import UserError
from nmt.locks import Lock
from nmt.plan.plan import Plan
from nmt.plan.store import Store
from nmt.tracking import database, models, remedies, sync_state
from nmt.tracking.artifacts import send_files
from nmt.tracking.connection import connect
from nmt.tracking.history import History, read_histories
from nmt.tracking.matching import has_same_history, is_active
from nmt.tracking.runs import Experiment, state_of
from nmt.tracking.views import RunView, experiment_names, views

_MAX_SINGLE_FETCHES = 20  # with more changed runs than this, listing all runs is faster


class ArtifactsMissing(UserError):
    """MLflow has all metrics, params and statuses, but an upload has failed."""


def sync(store: Store) -> None:
    """Send MLflow what it does not have yet."""
    Relay(store).sync()


class Relay:
    """Syncs an output folder to MLflow. It caches what it has sent, so repeated calls are cheap."""

    def __init__(self, store: Store) -> None:
        self.experiment_ids: dict[str, str] = {}
        """MLflow's experiment ids by name. Empty until MLflow has been reached."""
        self._store, self._plan = store, Plan.load(store)
        self._histories: dict[str, History] = {}
        self._sources = ""  # `fingerprint_of_sources` at the last successful send
        self._sent: dict[str, str] = {}  # the state of each view that was sent in full, by key

    def sync(self) -> None:
        """Sync every run, restore what the local MLflow store has lost, and record the sync."""
        self._sent.clear()
        self._send()

    def tick(self) -> None:
        """Send the runs that have changed since the last call. If none has, no file is read."""
        if sync_state.fingerprint_of_sources(self._store, self._plan) != self._sources:
            self._send()

    def _send(self) -> None:
        store, plan, is_complete = self._store, self._plan, not self._sent
        with ExitStack() as stack:
            with self._as_user_error(remedies.for_records):
                stack.enter_context(Lock(store.lock("relay")))
            sources = sync_state.fingerprint_of_sources(store, plan)
            self._histories = read_histories(store, self._histories)
            found = views(store, plan, self._histories)
            changed = [view for view in found if self._sent.get(view.key) != state_of(view)]
            stack.enter_context(chdir(store.output))

            with self._as_user_error(remedies.for_records):
                client = self._connect(check=is_complete)
                sent = list(self._send_records(client, changed, is_complete))
            # Uploads come last, so that scores reach MLflow even if an upload fails.
            self._sent |= {view.key: state_of(view) for view in changed}
            self._sent |= {view.key: "" for view, _, _ in sent}
            with self._as_user_error(remedies.for_artifacts, ArtifactsMissing):
                for view, run, others in sent:
                    self._upload(client, view, run, others)
                    self._sent[view.key] = state_of(view)
            self._sources = sources
            if is_complete:
                sync_state.write_receipt(store, plan, sources)

    def _connect(self, check: bool) -> Any:
        """Connect to MLflow. With `check`, a corrupt `mlflow.db` is set aside and rebuilt."""
        store, uri = self._store, self._plan.tracking
        may_be_damaged = check and not uri and not sync_state.is_database_untouched(store)
        if may_be_damaged and database.DATABASE.exists() and database.is_damaged():
            aside = store.output / database.set_aside()
            print(
                f"Warning: {database.DATABASE} is damaged, so it is rebuilt from the journals. The "
                f"damaged file, with any notes that you made in MLflow, is kept as {aside}.",
                file=sys.stderr,
            )
        return connect(uri)

    def _send_records(
        self, client: Any, changed: list[RunView], is_complete: bool
    ) -> Iterator[tuple[RunView, Any, list[Any]]]:
        """Send the changed views, and supersede the runs that the plan no longer has.

        Yield each view with its MLflow run, and with the superseded runs of the same execution.
        """
        location = None if self._plan.tracking else database.ARTIFACTS.absolute().as_uri()
        at_once = is_complete or len(changed) > _MAX_SINGLE_FETCHES
        for name in experiment_names(self._plan):
            experiment = Experiment(client, name, location)
            self.experiment_ids[name] = experiment.id
            unclaimed = experiment.runs() if at_once else {}
            for view in (view for view in changed if view.experiment == name):
                runs = (unclaimed if at_once else experiment.runs(view.key)).pop(view.key, [])
                if run := experiment.send(view, runs):
                    others = [other for other in runs if other.info.run_id != run.info.run_id]
                    yield view, run, [other for other in others if has_same_history(other, view)]
            for key in self._obsolete(set(unclaimed)):
                for run in unclaimed[key]:
                    experiment.supersede(run)

    def _obsolete(self, keys: set[str]) -> set[str]:
        """Return those of `keys` whose MLflow runs are to be superseded, as the plan lacks them.

        `keys` are the keys of the MLflow runs for which no view was sent.
        """
        store, plan = self._store, self._plan
        keys = keys - {*plan.jobs, *(run.key for run in plan.runs)}
        if plan.tracking:  # another output folder may send its runs to the same experiment
            keys &= {path.stem for path in (*store.runs.glob("*"), *store.journals.glob("*"))}
        return keys

    def _upload(self, client: Any, view: RunView, run: Any, others: list[Any]) -> None:
        """Upload the artifacts and the model of a view's run, and register the model.

        `others` are the view's superseded runs. They get no new model, but files that they have
        lost from the local MLflow store are restored.
        """
        is_local = not self._plan.tracking
        for each in filter(is_active, [run, *others] if is_local else [run]):
            send_files(client, view, each, is_local)
            if view.model and is_local and models.has_model(each):
                models.restore_model(client, each, view.model)
        if view.model and is_active(run) and not view.superseded:
            if not models.has_model(run):
                models.log_model(client, run, view.model)
            if view.register_as not in (None, run.data.tags.get(models.REGISTERED)):
                models.register(client, run, view.register_as, others)

    @contextmanager
    def _as_user_error(
        self, remedy: Callable[[Exception, Store, Plan], str], kind: type[UserError] = UserError
    ) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # MLflow raises the errors of its various back ends unwrapped
            raise kind(remedy(error, self._store, self._plan)) from None
