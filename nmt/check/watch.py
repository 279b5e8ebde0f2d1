"""Watches one job of a check from outside, to report what the job cannot: waits, hangs, crashes."""

import re
import sys
import time
from pathlib import Path

from nmt import slurm
from nmt.check.findings import Board, Status, Topic
from nmt.check.job import FILES_ADVICE, MEMORY_ADVICE, NETWORK_ADVICE
from nmt.driver.dag import Dag
from nmt.plan.jobs import Job
from nmt.plan.store import Store
from nmt.tracking.journal import Journal

TIMEOUT_MINUTES = dict.fromkeys(Topic, 5.0) | {Topic.TRAINING: 15.0}
"""How long a running job may spend on each topic before it counts as hung."""
SNAKEMAKE_LOG = "logs/snakemake.log"
_TIME_LIMIT_MINUTES = 30
# Slurm accepts a job that is pending for one of these reasons, but will never start it.
_NEVER_STARTS = re.compile(r"^Partition|^Invalid|^QOSMin|PerJob|PerNode|NotAllowed|BadConstraints")
_WAITING = ("PENDING", "CONFIGURING", "REQUEUED")
_ALIVE = (*_WAITING, "RUNNING", "COMPLETING", "SUSPENDED", "COMPLETED")
_ADVICE = {
    Topic.FILES: f"A node or its file system may be down. {FILES_ADVICE}",
    Topic.WORKERS: NETWORK_ADVICE,
    Topic.TRAINING: f"Check the job's `runtime` and GPUs, and its memory. {MEMORY_ADVICE}",
    Topic.REQUEUE: "Slurm's controller may be overloaded. Check again later.",
}


class Watch:
    def __init__(self, job: Job, board: Board, rules: list[str], wait_minutes: float) -> None:
        """Watch `job`, which stands for all the `rules` that request the same resources.

        `wait_minutes` is how long the job may wait in Slurm's queue.
        """
        self._job, self._board, self._rules = job, board, ", ".join(rules)
        self._wait_minutes = wait_minutes
        self._topic: Topic | None = None  # None while the job waits to start
        self._since, self._news = time.monotonic(), ""
        self._is_shortened = self._is_accepted = self.is_over = False

    def update(self, listed: slurm.ListedJob | None, snakemake_has_ended: bool) -> None:
        """Check on the job, and set `is_over` once no more findings can come.

        `listed` is the job's entry in Slurm's queue, if it has one.
        """
        board = self._board
        self.is_over = board.is_finished()
        if listed:
            self._follow_queue(listed)
        if self.is_over:
            return
        topic = board.topic() or (Topic.FILES if listed else None)
        if listed and topic is Topic.REQUEUE and listed.restarts:
            self._end(Status.OK, topic, "A training can requeue itself at its time limit.")
            return
        if listed and listed.state in _WAITING:
            topic = None
        if topic != self._topic:
            self._topic, self._since = topic, time.monotonic()
        self._print_progress(listed)

        minutes = (time.monotonic() - self._since) / 60
        if refusal := Journal(board.store.journal(self._job.key)).last_attempt():
            self._end(Status.FAILED, Topic.SLURM, refusal[-1]["text"])
        elif listed and listed.state == "PENDING" and _NEVER_STARTS.search(listed.reason):
            text = (
                f"Slurm will never start the job in the partition {listed.partition}: "
                f"{listed.reason}. In the profile, choose another partition or request less time "
                "or fewer resources."
            )
            self._end(Status.FAILED, Topic.SLURM, text)
        elif snakemake_has_ended or (listed and listed.state not in _ALIVE):
            self._report_early_end(listed)
        elif topic and minutes > TIMEOUT_MINUTES[topic]:
            text = f"The job gave no answer in {TIMEOUT_MINUTES[topic]:g} minutes."
            self._end(Status.FAILED, topic, f"{text} {_ADVICE[topic]}")
        elif not topic and minutes > self._wait_minutes:
            reason = (listed.reason or listed.state) if listed else "not submitted"
            text = (
                f"The job did not start in {self._wait_minutes:g} minutes ({reason}). "
                "Raise --wait, or check again when the cluster is less busy."
            )
            self._end(Status.UNKNOWN, Topic.SLURM, text)

    def _follow_queue(self, listed: slurm.ListedJob) -> None:
        if (self.is_over or listed.state not in _WAITING) and not self._is_accepted:
            self._is_accepted = True
            account = f"the account {listed.account}" if listed.account else "no account"
            text = f"Slurm starts these jobs in the partition {listed.partition}, with {account}."
            self._board.post(Status.OK, Topic.SLURM, text, self._rules)
        # The job is submitted with its rule's real time limit, to test whether Slurm allows that.
        # Once the job runs or has a reason for pending, Slurm has checked the limit. It is then
        # lowered, so that a pending job starts sooner.
        is_judged = listed.state == "RUNNING" or (listed.state == "PENDING" and listed.reason)
        if is_judged and not self._is_shortened and not _NEVER_STARTS.search(listed.reason):
            self._is_shortened = True
            if listed.seconds is None or listed.seconds > 60 * _TIME_LIMIT_MINUTES:
                slurm.lower_time_limit(listed.id, _TIME_LIMIT_MINUTES)

    def _report_early_end(self, listed: slurm.ListedJob | None) -> None:
        job, topic = self._job, self._board.topic()
        logs = [self._board.store.output / Dag.log(job.stage, job.name, job.key)]
        logs += [listed.log] if listed else []
        ending = f"The job ended as {listed.state}" if listed else "The job ended early"
        if not (listed or topic or logs[0].exists()):
            self._board.post(Status.UNKNOWN, Topic.CHECK, snakemake_failure(self._board.store))
            self.is_over = True
            return
        if last := next(filter(None, map(_last_line, logs)), None):
            text = f"{ending}, and its log ends: {last}."
        else:
            text = f"{ending}, and could not write a log to the output folder."
        advice = _ADVICE[topic] if topic else FILES_ADVICE
        self._end(Status.FAILED, topic or Topic.FILES, f"{text} {advice}")

    def _end(self, status: Status, topic: Topic, text: str) -> None:
        self._board.post(status, topic, text, self._rules)
        self.is_over = True

    def _print_progress(self, listed: slurm.ListedJob | None) -> None:
        news = f"checking {self._topic}" if self._topic else ""
        if listed and not self._topic and listed.reason:
            news = f"job {listed.id} is waiting ({listed.reason})"
        if news not in ("", self._news):
            self._news = news
            print(f"{self._job.stage}: {news}", file=sys.stderr)


def snakemake_failure(scratch: Store) -> str:
    """The text of the finding for a Snakemake that has ended without running its jobs."""
    lines = (scratch.output / SNAKEMAKE_LOG).read_text("utf-8", "replace").splitlines()
    errors = [i for i, line in enumerate(lines) if re.search("error|exception", line, re.I)]
    cause = " ".join(lines[errors[-1] :][:3] if errors else lines[-1:])[:300].rstrip(" .")
    return f"Snakemake could not run the jobs: {cause}. Check the profile and the arguments."


def _last_line(log: Path) -> str | None:
    lines = log.read_text("utf-8", "replace").strip().splitlines() if log.exists() else []
    return lines[-1].strip(" .")[:300] if lines else None
