"""What the user sees of a run, besides Snakemake's own lines."""

import threading
import time

from rich.console import Console

from nmt.driver.dag import Dag
from nmt.plan.jobs import Job
from nmt.tracking.alarms import alarm_line, alarms
from nmt.tracking.journal import Journal

_POLL_SECONDS = 1
_PROGRESS_SECONDS = 10  # between a job's progress lines


class Terminal:
    """Follows the journals, so it shows the same whether jobs run here or on a cluster."""

    def __init__(self, dag: Dag) -> None:
        self._dag, store = dag, dag.store
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        unfinished = (key for key, job in dag.plan.jobs.items() if not dag.is_finished(job))
        paths = {key: store.journal(key) for key in (*unfinished, dag.plan.publish)}
        self._offsets = {key: p.stat().st_size if p.exists() else 0 for key, p in paths.items()}
        self._next_progress: dict[str, float] = {}
        self._failures: dict[str, str] = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
        self._show_news()

    def show_scores(self) -> None:
        store = self._dag.store
        self._console.print(store.summary.read_text("utf-8"), end="")
        for alarm in alarms(store, self._dag.plan):
            self._console.print(alarm, style="bold red")
        self._console.print(f"Scores: {store.scores}")
        self._console.print(f"Report: {store.report}")
        for system in dict.fromkeys(run.system for run in self._dag.plan.runs):
            self._console.print(f"Model:  {store.model(system)}")

    def show_failures(self) -> None:
        errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        if not self._failures:
            errors.print("\nThe run did not finish. The same command goes on from here.")
        for key, text in self._failures.items():
            job = self._dag.plan.jobs[key]
            errors.print(f"\nError in {job.stage} {job.name}: {text}", style="bold red")
            errors.print(f"Log: {self._dag.store.output / Dag.log(job.stage, job.name, key)}")

    def _follow(self) -> None:
        while not self._stop.wait(_POLL_SECONDS):
            self._show_news()

    def _show_news(self) -> None:
        for key, offset in self._offsets.items():
            job = self._dag.plan.jobs[key]
            records, self._offsets[key] = Journal(self._dag.store.journal(key)).read_from(offset)
            for record in records:
                match record["kind"]:
                    case "start":
                        self._failures.pop(key, None)
                    case "failure":  # the first is the cause; other workers fail for its sake
                        self._failures.setdefault(key, record["text"])
                    case "notice":
                        self._say(job, record["text"])
                    case "alarm":
                        self._console.print(alarm_line(job, record), style="bold red")
                    case "progress" if time.monotonic() > self._next_progress.get(key, 0):
                        self._next_progress[key] = time.monotonic() + _PROGRESS_SECONDS
                        self._say(job, record["text"])

    def _say(self, job: Job, text: str) -> None:
        self._console.print(f"{job.stage} {job.name}: {text}", style="cyan")
