"""What the user sees of a run: its jobs, their progress and failures, and the scores."""

import threading
import time

from nmt.driver.dag import Dag
from nmt.driver.pipes import PlainConsole
from nmt.driver.tail import JournalTail
from nmt.plan.jobs import Job
from nmt.storage import has_room
from nmt.tracking.alarms import alarm_line, alarms
from nmt.tracking.journal import Record

_POLL_SECONDS = 1
_PROGRESS_SECONDS = 10  # between a job's progress lines
_NO_CAUSE = "The job ended without recording a cause. See the lines above, and its log."


class Terminal:
    """Prints a run's progress. It reads the jobs' journals, so it works the same on a cluster."""

    def __init__(self, dag: Dag) -> None:
        self._dag = dag
        self._console = PlainConsole()
        self._tails: dict[str, JournalTail] = {}
        self._started: set[str] = set()
        self._next_progress: dict[str, float] = {}
        self._failures: dict[str, str] = {}
        self._printing = threading.RLock()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def open(self) -> None:
        self._tails = {key: JournalTail(self._dag.store.journal(key)) for key in self._dag.due}
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
        self._show_new_records()

    def show_start(self, job: Job, total: int) -> None:
        """Show that a job has been started or submitted, with the reason if it has run before."""
        with self._printing:
            self._show_new_records()
            self._failures.pop(job.key, None)
            if job.key in self._started:
                self.show_line(job, "trying again")
                return
            self._started.add(job.key)
            reason = f": {reason}" if (reason := self._dag.due.get(job.key)) else ""
            self._console.print(f"[{len(self._started)}/{total}] {job.stage} {job.name}{reason}")

    def show_failure(self, job: Job) -> bool:
        """Show that a job has failed. Return whether nmt knows the cause, in which case Snakemake's
        own error can be hidden."""
        with self._printing:
            self._show_new_records()
            if not has_room(self._dag.store.root):  # then the job could not record its failure
                self._failures.setdefault(job.key, self._dag.advice_on_full_disk())
            is_known = job.key in self._failures
            self._failures.setdefault(job.key, _NO_CAUSE)
            self.show_line(job, "failed", style="bold red")
            return is_known

    def show_scores(self) -> None:
        store = self._dag.store
        self._console.print(store.summary.read_text("utf-8"), end="")
        for alarm in alarms(store, self._dag.plan):
            self._console.print(alarm, style="bold red")
        self._console.print(f"Scores: {store.scores}")
        self._console.print(f"Report: {store.report}")
        with_models = (outcome for outcome in self._dag.outcomes if outcome.selection)
        for folder in dict.fromkeys(outcome.folder for outcome in with_models):
            self._console.print(f"Model:  {store.model(folder)}")
        for folder in dict.fromkeys(o.folder for o in self._dag.outcomes if o.export):
            self._console.print(f"Export: {store.export(folder)}")

    def show_failures(self) -> None:
        self._show_new_records()
        errors = PlainConsole(stderr=True)
        if not self._failures:
            errors.print("\nThe run did not finish. Run the same command to resume it.")
        for key, text in self._failures.items():
            job = self._dag.plan.jobs[key]
            errors.print(f"\nError in {job.stage} {job.name}: {text}", style="bold red")
            errors.print(f"Log: {self._dag.store.output / Dag.log(job.stage, job.name, key)}")

    def show_line(self, job: Job, text: str, style: str = "cyan") -> None:
        self._console.print(f"{job.stage} {job.name}: {text}", style=style)

    def _follow(self) -> None:
        while not self._stop.wait(_POLL_SECONDS):
            self._show_new_records()

    def _show_new_records(self) -> None:
        with self._printing:
            for key, tail in self._tails.items():
                for record in tail.read_new():
                    self._show(self._dag.plan.jobs[key], record)

    def _show(self, job: Job, record: Record) -> None:
        match record["kind"]:
            case "start":
                self._failures.pop(job.key, None)
            # The first failure is the cause, as other workers fail because of it. It can come after
            # Snakemake's error, since a signal ends the job's shell while the job is still saving.
            case "failure" if self._failures.get(job.key, _NO_CAUSE) == _NO_CAUSE:
                self._failures[job.key] = record["text"]
            case "notice":
                self.show_line(job, record["text"])
            case "alarm":
                self._console.print(alarm_line(job, record), style="bold red")
            case "progress" if time.monotonic() > self._next_progress.get(job.key, 0):
                self._next_progress[job.key] = time.monotonic() + _PROGRESS_SECONDS
                self.show_line(job, record["text"])
