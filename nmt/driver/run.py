"""The start and the end of a run, from Snakemake's hooks."""

import atexit
import os
import subprocess
import sys

from nmt.driver.bundle import PACKAGE
from nmt.driver.cluster import cancel_orphans
from nmt.driver.dag import Dag
from nmt.driver.retries import never_retry_user_errors
from nmt.driver.terminal import Terminal
from nmt.errors import UserError
from nmt.locks import Held, Lock
from nmt.plan.store import Store
from nmt.storage import remove


def take_run_lock(store: Store) -> Lock:
    """Lock the output folder. Unlike Snakemake's lock, this one does not outlive a killed run."""
    lock = Lock(store.lock("run"))
    try:
        lock.acquire(wait=False)
    except Held as holder:
        raise UserError(
            f"Another run is at work in {store.output} ({holder}). "
            "Wait for it, stop it, or set `output`."
        ) from None
    return lock


def link_code(store: Store) -> None:
    """Link this package into the output folder, from where the jobs import it."""
    remove(store.code)
    store.code.mkdir(parents=True)
    (store.code / "nmt").symlink_to(PACKAGE)


class LiveRun:
    def __init__(self, dag: Dag) -> None:
        self._dag, self._store = dag, dag.store

    def start(self) -> None:
        store = self._store
        self._lock = take_run_lock(store)
        store.claim(self._dag.plan.name, self._dag.config)
        cancel_orphans(store)
        never_retry_user_errors(self._dag)
        self._dag.plan.save(store)
        link_code(store)

        self._terminal = Terminal(self._dag)
        self._relay = subprocess.Popen(
            [sys.executable, "-P", "-m", "nmt.tracking.watch", store.output],
            stdin=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": str(store.code)},
            process_group=0,  # Ctrl-C must not cut its last sync short
        )

    def finish(self, success: bool) -> None:
        self._terminal.close()
        self._relay.communicate()
        if not success:
            atexit.register(self._terminal.show_failures)  # after Snakemake's own last words
        elif self._dag.is_finished(self._dag.publish):
            self._terminal.show_scores()
        if self._relay.returncode:
            # Give the next run something to do, so that it syncs again.
            remove(self._store.output / self._dag.marker(self._dag.publish))
