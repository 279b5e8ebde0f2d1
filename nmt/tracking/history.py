"""Summaries of the journals, which the relay keeps in memory and extends as the journals grow.

A summary holds no curves or samples, so it stays small however long a training is.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from nmt.plan.store import Store
from nmt.tracking.journal import Journal, Record

_STATUS = {"start": "RUNNING", "end": "FINISHED", "failure": "FAILED", "pause": "KILLED"}


@dataclass
class History:
    """The summary of one job's journal, over all of the job's attempts."""

    journal: Journal
    bookmark: str = ""
    """How far the journal has been read, from `Journal.bookmark`."""
    began: float = 0.0
    """The time of the first record. `nmt redo` starts a new journal, which changes this time."""
    start: Record = field(default_factory=dict)
    """The first record of the latest attempt."""
    status: str = "RUNNING"
    status_time: float = 0.0
    seconds: float = 0.0
    """Time spent on the latest result, including the attempts that were interrupted."""
    values: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    """The latest params, tags, artifacts and metrics, by the kind of record."""
    alarms: list[str] = field(default_factory=list)
    verdicts: list[Record] | None = None
    _latest_time: float = 0.0

    def updated(self) -> "History":
        """Add the journal's new records and return self. A replaced journal gets a new history."""
        offset = self.journal.offset_of(self.bookmark)
        history, end = self if offset else History(self.journal), offset
        for record, end in self.journal.skim(offset):  # noqa: B007
            history._add(record)
        if end != offset:
            history.bookmark = self.journal.bookmark(end)
        return history

    def _add(self, record: Record) -> None:
        kind, time = record["kind"], record["time"]
        self.began = self.began or time
        if kind == "start":
            if self.status == "FINISHED":
                self.seconds = 0.0
            elif self.start:
                self.seconds += self._latest_time - self.start["time"]
            self.start = record
        elif kind == "end":
            self.seconds += record["seconds"]
        elif kind == "alarm" and record["text"] not in self.alarms:
            self.alarms.append(record["text"])
        elif kind == "verdicts":
            self.verdicts = record["results"]
        elif "values" in record:
            self.values[kind] |= record["values"]
        if kind in _STATUS:
            self.status, self.status_time = _STATUS[kind], time
        if kind != "failure":  # Snakemake may record a lost job's failure hours later
            self._latest_time = time


def read_histories(store: Store, known: dict[str, History] | None = None) -> dict[str, History]:
    """Map the key of each started job to its history. `known` ones are updated incrementally."""
    histories = (
        (path.stem, ((known or {}).get(path.stem) or History(Journal(path))).updated())
        for path in sorted(store.journals.glob("*.jsonl"))
    )
    return {key: history for key, history in histories if history.start}
