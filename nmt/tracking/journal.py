"""A job's record of what it did: a file of JSON lines that only ever grows.

Jobs need no network to write one, and whatever reads it can come late or come twice.
"""

import json
import logging
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nmt.storage import check_format

FORMAT = 1
log = logging.getLogger(__name__)

Record = dict[str, Any]


class Journal:
    def __init__(self, path: Path | None) -> None:
        """Without a path nothing is kept, as on all workers but the first."""
        self.path = path

    def start(self, stage: str, name: str, versions: Mapping[str, str]) -> None:
        """Begin an attempt at the job."""
        self.write("start", format=FORMAT, stage=stage, name=name, versions=versions)

    def params(self, values: Mapping[str, Any]) -> None:
        self.write("params", values=values)

    def metrics(self, values: Mapping[str, float], step: int = 0) -> None:
        self.write("metrics", step=step, values=values)

    def notice(self, text: str) -> None:
        """Something for the user's terminal."""
        self._say("notice", text)

    def alarm(self, text: str) -> None:
        """A notice that is repeated when the run ends, and tagged in MLflow."""
        self._say("alarm", text)

    def artifact(self, name: str, text: str) -> None:
        """A small text file for MLflow."""
        self.write("artifacts", values={name: text})

    def progress(self, text: str) -> None:
        """Like a notice, but the next one makes it obsolete."""
        self._say("progress", text)

    def write(self, kind: str, **content: Any) -> None:
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            line = json.dumps({"kind": kind, "time": time.time(), **content})
            with self.path.open("ab") as file:
                # The line break comes first, to close a line that a crash cut off.
                file.write(f"\n{line}".encode())

    def read(self) -> list[Record]:
        return self.read_from(0)[0]

    def read_from(self, offset: int) -> tuple[list[Record], int]:
        """The whole records after a byte offset, and the offset from which to read on."""
        if not self.path or not self.path.exists():
            return [], offset
        with self.path.open("rb") as file:
            file.seek(offset)
            lines = file.readlines()
        records, position = [], offset
        for line in lines:
            position += len(line)
            try:
                record = json.loads(line)
            except ValueError:  # cut off, or still being written
                continue
            check_format(self.path, record.get("format", FORMAT), FORMAT)
            records.append(record)
            offset = position
        return records, offset

    def last_attempt(self) -> list[Record]:
        return last_attempt(self.read())

    def _say(self, kind: str, text: str) -> None:
        if self.path:
            log.info("%s", text)
            self.write(kind, text=text)


def last_attempt(records: list[Record]) -> list[Record]:
    """The records from the latest start of the job onwards."""
    starts = [i for i, record in enumerate(records) if record["kind"] == "start"]
    return records[starts[-1] :] if starts else []


def values_of(records: list[Record], kind: str) -> dict[str, Any]:
    """The latest of each."""
    return {k: v for r in records if r["kind"] == kind for k, v in r["values"].items()}
