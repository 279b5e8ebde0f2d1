"""A check from start to end: its scratch folder, its Snakemake, and cleaning up after both."""

import os
import platform
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import psutil

from nmt import slurm
from nmt.check.dag import chosen_jobs
from nmt.check.findings import Board, Finding, Status, Topic
from nmt.check.inputs import check_inputs
from nmt.check.trial import Trial
from nmt.check.watch import SNAKEMAKE_LOG, Watch, snakemake_failure
from nmt.driver import bundle
from nmt.driver.cluster import cancel_orphans, jobs_of, slurm_logs
from nmt.driver.dag import OUTPUT_VARIABLE, Dag
from nmt.driver.run import link_code
from nmt.errors import UserError
from nmt.locks import Held, Lock
from nmt.plan.jobs import Job
from nmt.plan.plan import Plan
from nmt.plan.store import Store

_POLL_SECONDS = 2
_STARTING_SECONDS = 300  # for Snakemake, which a busy file system can slow down
_EXITING_SECONDS = 10
_OWN = "check"  # the name of every job, and of the board for findings made outside jobs


class Check:
    """One run of `nmt check`. It reads the experiment's finished results, and changes none."""

    def __init__(self, dag: Dag, wait_minutes: float) -> None:
        self._dag, self._wait_minutes = dag, wait_minutes
        self._scratch = Store(dag.store.root / "check")
        self._board = Board(self._scratch, _OWN)
        self._lock = Lock(dag.store.lock("check"))
        self.logs = self._scratch.output / "logs"

    def run(self, snakemake_arguments: Sequence[str]) -> list[Finding]:
        """Run the check and return its findings. An interruption is reported as a finding too."""
        with self._scratch_folder():
            try:
                jobs = self._plan()
                with self._snakemake(snakemake_arguments) as snakemake:
                    self._watch(jobs, snakemake)
            except KeyboardInterrupt:
                text = "The check was interrupted, and has cancelled its jobs."
                self._board.post(Status.UNKNOWN, Topic.CHECK, text)
            rules = [_OWN, *chosen_jobs(self._scratch)]
            return [finding for rule in rules for finding in Board(self._scratch, rule).findings()]

    @contextmanager
    def _scratch_folder(self) -> Iterator[None]:
        """Lock and empty the scratch folder. Afterwards, delete its store but keep its logs."""
        try:
            self._lock.acquire(wait=False)
        except Held as holder:
            raise UserError(
                f"Another `nmt check` is using this output folder ({holder}). Wait for it to end."
            ) from None
        with ExitStack() as stack:
            stack.callback(self._lock.release)
            stack.callback(shutil.rmtree, self._scratch.root, ignore_errors=True)
            cancel_orphans(self._scratch)
            # A conda environment takes minutes to build, so the next check reuses it.
            snakemake = self._scratch.output / ".snakemake"
            of_snakemake = set(snakemake.glob("*")) - {snakemake / "conda"}
            for folder in (self._scratch.root, self.logs, *of_snakemake):
                shutil.rmtree(folder, ignore_errors=True)
            self.logs.mkdir(parents=True)
            link_code(self._scratch)
            yield

    def _plan(self) -> dict[str, Job]:
        """Save the check's plan, with one job for each rule in use. Return the jobs by rule."""
        devices: dict[str, str | None] = {}
        for job in self._dag.plan.jobs.values():
            if devices.get(job.stage) in (None, "cpu"):  # a GPU is checked if any job wants one
                devices[job.stage] = job.arguments.get("training", job.arguments).get("device")
        common = {"lock": str(self._lock.path), "host": platform.node()}
        jobs = {
            stage: Job(stage, secrets.token_hex(8), _OWN, common | {"device": device}, [], [])
            for stage, device in devices.items()
        }
        check_inputs(self._dag, self._board)
        if "train" in jobs:
            jobs["train"].arguments["trial"] = self._plan_trial()
        by_key = {job.key: job for job in jobs.values()}
        Plan(_OWN, None, by_key, [], jobs["publish"].key).save(self._scratch)
        return jobs

    def _plan_trial(self) -> dict[str, object] | None:
        if self._board.has_failed():  # the trial would fail on the same faulty files
            return None
        try:
            if trial := Trial(self._dag, self._board).plan():
                return trial
            text = (
                "No trial training was run, because every training needs a model or vocabulary "
                "that does not exist yet. Run with `--until binarize`, and check again."
            )
            self._board.post(Status.UNKNOWN, Topic.DATA, text)
        except UserError as error:
            self._board.post(Status.FAILED, Topic.DATA, str(error))
        return None

    @contextmanager
    def _snakemake(self, arguments: Sequence[str]) -> Iterator["subprocess.Popen[bytes]"]:
        """Start Snakemake. Afterwards, end it with all its processes and Slurm jobs."""
        own = [f"--snakefile={bundle.CHECK_SNAKEFILE}", "--retries=0", "--keep-going"]
        with (self._scratch.output / SNAKEMAKE_LOG).open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "snakemake", *arguments, *own],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | {OUTPUT_VARIABLE: str(self._scratch.output)},
                start_new_session=True,  # Ctrl-C reaches only this process, which cleans up
            )
        try:
            yield process
        finally:
            if process.poll() is None:
                parent = psutil.Process(process.pid)
                parent.suspend()  # so that it starts nothing more
                for member in [*parent.children(recursive=True), parent]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                process.wait()
            if left := jobs_of(self._scratch):
                slurm.cancel(sorted(left))

    def _watch(self, jobs: dict[str, Job], snakemake: "subprocess.Popen[bytes]") -> None:
        began = time.monotonic()
        while not (chosen := chosen_jobs(self._scratch)):
            if snakemake.poll() is not None or time.monotonic() - began > _STARTING_SECONDS:
                self._board.post(Status.UNKNOWN, Topic.CHECK, snakemake_failure(self._scratch))
                return
            time.sleep(0.2)

        watches = {
            rule: Watch(jobs[rule], Board(self._scratch, rule), alike, self._wait_minutes)
            for rule, alike in chosen.items()
        }
        while watches:
            time.sleep(_POLL_SECONDS)
            has_ended = snakemake.poll() is not None
            listed = self._slurm_jobs()
            for rule, watch in list(watches.items()):
                # The path of a job's log has its key, which is new in every check.
                own = next((job for job in listed if jobs[rule].key in str(job.log)), None)
                watch.update(own, has_ended)
                if watch.is_over:
                    del watches[rule]
                    if own and not Board(self._scratch, rule).is_finished():
                        slurm.cancel([own.id])
        # A job that has finished its probes needs a moment to exit by itself.
        deadline = time.monotonic() + _EXITING_SECONDS
        while jobs_of(self._scratch) and time.monotonic() < deadline:
            time.sleep(0.5)

    def _slurm_jobs(self) -> list[slurm.ListedJob]:
        logs = slurm_logs(self._scratch)
        if logs.exists() and shutil.which("squeue"):
            with suppress(subprocess.SubprocessError):
                return [job for job in slurm.my_jobs(ended=True) if job.log.is_relative_to(logs)]
        return []
