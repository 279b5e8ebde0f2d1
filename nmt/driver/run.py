"""The start and the end of a run, from Snakemake's hooks."""

import atexit
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from nmt.driver.bundle import PACKAGE
from nmt.driver.cluster import cancel_orphans
from nmt.driver.dag import Dag
from nmt.driver.needs import record_needs
from nmt.driver.retries import never_retry_user_errors
from nmt.driver.terminal import Terminal
from nmt.errors import UserError
from nmt.locks import Held, Lock
from nmt.plan.history import restore_journal
from nmt.plan.store import Store
from nmt.plan.survey import Survey
from nmt.storage import has_room, is_disk_full, remove
from nmt.tracking.sync_state import is_up_to_date


def take_run_lock(store: Store) -> Lock:
    """Lock the output folder. Unlike Snakemake's lock, this one does not outlive a killed run."""
    lock = Lock(store.lock("run"))
    try:
        lock.acquire(wait=False)
    except Held as holder:
        raise UserError(
            f"Another run is at work in {store.output} ({holder}). Wait for it, stop it, or set "
            "`output` to another folder."
        ) from None
    return lock


@contextmanager
def no_other_run(store: Store) -> Iterator[None]:
    """Hold the output folder's lock during the block.

    If the disk is too full to take the lock, the block runs without it, since no run could start
    either.
    """
    with ExitStack() as stack:
        try:
            stack.callback(take_run_lock(store).release)
        except OSError as error:
            if not is_disk_full(error):
                raise UserError(f"Cannot write to {store.output}: {error.strerror}.") from None
            if Lock(store.lock("run")).is_held():
                raise UserError(f"Another run is at work in {store.output}. Stop it.") from None
        yield


def link_code(store: Store) -> None:
    """Link the nmt package into the output folder. Jobs import nmt through that link."""
    link = store.code / "nmt"
    if not (link.is_symlink() and link.readlink() == PACKAGE):
        remove(store.code)
        store.code.mkdir(parents=True)
        link.symlink_to(PACKAGE)


def update_records(dag: Dag) -> None:
    """Write the plan and the store's other bookkeeping files, which restores any that were lost."""
    plan, store = dag.plan, dag.store
    record_needs(store, dag.config, plan)
    store.claim(plan.name, dag.config)
    plan.save(store)
    for job in plan.jobs.values():
        if receipt := dag.survey.receipt(job.key):
            restore_journal(job, store, receipt)
    link_code(store)


class LiveRun:
    """A run in progress. It holds the output folder's lock, and runs the terminal display and the
    relay process that sends the jobs' journals to MLflow."""

    def __init__(self, dag: Dag) -> None:
        self._dag, self._store = dag, dag.store
        self.terminal = Terminal(dag)
        self.is_running = False

    def start(self) -> None:
        self._lock = take_run_lock(self._store)
        if not has_room(self._store.root):
            raise UserError(self._dag.advice_on_full_disk())
        cancel_orphans(self._store)
        update_records(self._dag)
        never_retry_user_errors(self._dag)
        self.terminal.open()
        self._relay = self._start_relay()
        self.is_running = True

    def finish(self, success: bool) -> None:
        self.is_running = False
        self.terminal.close()
        self._relay.communicate()
        if not success:
            atexit.register(self.terminal.show_failures)  # print after Snakemake's last messages
        elif not Survey(self._dag.plan, self._store, self._dag.publish).due():
            self.terminal.show_scores()

    def finish_idle(self) -> None:
        """End a run that had no jobs: restore the records, update MLflow, and show the scores."""
        try:
            with no_other_run(self._store):
                update_records(self._dag)
                if not is_up_to_date(self._store, self._dag.plan):
                    print("Bringing MLflow up to date.", flush=True)
                    self._start_relay().communicate()
        except (OSError, UserError) as error:  # the results can be read all the same
            print(f"Warning: the records and MLflow were not updated: {error}", file=sys.stderr)
        self.terminal.show_scores()

    def _start_relay(self) -> "subprocess.Popen[bytes]":
        """Start the relay to MLflow. When its input is closed, it syncs once more and exits."""
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "nmt.tracking.watch", self._store.output],
            stdin=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": str(self._store.code)},
            process_group=0,  # Ctrl-C must not cut its last sync short
        )
