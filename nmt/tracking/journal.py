"""Journals. A journal is one job's append-only log of events, as a JSON Lines file.

Each line is a record with a `kind` and a `time`. An attempt is the records from one `start` to the
next, since a job may be retried or resumed. Writing needs no network. The terminal display, the
report and the MLflow relay all read journals.
"""

import json
import logging
import time
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nmt.storage import check_format

FORMAT = 1
log = logging.getLogger(__name__)

Record = dict[str, Any]

# Prefixes of the kinds of record that make up nearly all of a training's journal.
_FREQUENT = (b'{"kind": "metrics"', b'{"kind": "progress"', b'{"kind": "sample"')
_CHECKED_BYTES = 256


class Journal:
    def __init__(self, path: Path | None) -> None:
        """If `path` is None, nothing is recorded. In training, only the first worker has a path."""
        self.path = path

    def start(self, stage: str, name: str, versions: Mapping[str, str]) -> None:
        """Begin an attempt at the job."""
        self.write("start", format=FORMAT, stage=stage, name=name, versions=versions)

    def params(self, values: Mapping[str, Any]) -> None:
        self.write("params", values=values)

    def metrics(self, values: Mapping[str, float], step: int = 0) -> None:
        self.write("metrics", step=step, values=values)

    def notice(self, text: str) -> None:
        """Record a message for the user's terminal."""
        self._message("notice", text)

    def alarm(self, text: str) -> None:
        """Record a warning that is repeated when the run ends, and tagged in MLflow."""
        self._message("alarm", text)

    def artifact(self, name: str, text: str) -> None:
        """Record a small text file for MLflow."""
        self.write("artifacts", values={name: text})

    def progress(self, text: str) -> None:
        """Record how far the job is. The terminal shows only some of these messages."""
        self._message("progress", text)

    def write(self, kind: str, **content: Any) -> None:
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            line = json.dumps({"kind": kind, "time": time.time(), **content})
            with self.path.open("ab") as file:
                # The newline is written first, to terminate a line that a crash may have cut off.
                file.write(f"\n{line}".encode())

    def read(self) -> list[Record]:
        return self.read_from(0)[0]

    def read_from(self, offset: int) -> tuple[list[Record], int]:
        """Return the complete records after a byte offset, and the offset at which to continue."""
        found = list(self.stream(offset))
        return [record for record, _ in found], found[-1][1] if found else offset

    def stream(self, offset: int = 0) -> Iterator[tuple[Record, int]]:
        """Yield each complete record after a byte offset, with the offset of its end."""
        return self._parse(self._lines(offset))

    def skim(self, offset: int = 0) -> Iterator[tuple[Record, int]]:
        """Like `stream`, but with only the last few metrics, progress and sample records.

        The others are not parsed, which makes this quick on the journal of a long training.
        """
        return self._parse(_without_frequent(self._lines(offset)))

    def last_attempt(self) -> list[Record]:
        """The records of the job's latest attempt, thinned out as by `skim`."""
        return last_attempt([record for record, _ in self.skim()])

    def bookmark(self, offset: int) -> str:
        """Encode a read position as its offset and a checksum of the bytes just before it."""
        before = b""
        if self.path and self.path.exists():
            with self.path.open("rb", buffering=0) as file:
                file.seek(max(0, offset - _CHECKED_BYTES))
                before = file.read(min(offset, _CHECKED_BYTES))
        return f"{offset}-{zlib.crc32(before)}"

    def offset_of(self, bookmark: str) -> int:
        """The byte offset of a bookmark, or 0 if the file has since been truncated or replaced."""
        offset = int(bookmark.partition("-")[0] or 0)
        return offset if self.bookmark(offset) == bookmark else 0

    def _lines(self, offset: int) -> Iterator[tuple[bytes, int]]:
        if self.path and self.path.exists():
            with self.path.open("rb") as file:
                file.seek(offset)
                for line in file:
                    offset += len(line)
                    yield line, offset

    def _parse(self, lines: Iterable[tuple[bytes, int]]) -> Iterator[tuple[Record, int]]:
        for line, end in lines:
            try:
                record = json.loads(line)
            except ValueError:  # cut off, or still being written
                continue
            if self.path and isinstance(record, dict) and "kind" in record:
                check_format(self.path, record.get("format", FORMAT), FORMAT)
                yield record, end

    def _message(self, kind: str, text: str) -> None:
        if self.path:
            log.info("%s", text)
            self.write(kind, text=text)


def _without_frequent(lines: Iterable[tuple[bytes, int]]) -> list[tuple[bytes, int]]:
    """Drop all but the last two lines of each `_FREQUENT` kind in each attempt.

    Two are kept because the very last line may be incomplete.
    """
    kept: list[Iterable[tuple[bytes, int]]] = []
    latest: dict[bytes, deque[tuple[bytes, int]]] = {}
    for line, end in lines:
        if line.startswith(_FREQUENT):
            if (kind := line[:16]) not in latest:
                latest[kind] = deque(maxlen=2)
                kept.append(latest[kind])
            latest[kind].append((line, end))
        else:
            kept.append([(line, end)])
            if line.startswith(b'{"kind": "start"'):
                latest = {}
    return sorted((entry for entries in kept for entry in entries), key=lambda entry: entry[1])


def last_attempt(records: list[Record]) -> list[Record]:
    """The records from the latest start of the job onwards."""
    starts = [i for i, record in enumerate(records) if record["kind"] == "start"]
    return records[starts[-1] :] if starts else []


def values_of(records: list[Record], kind: str) -> dict[str, Any]:
    """Merge the `values` of all records of one kind. A later value replaces an earlier one."""
    return {k: v for r in records if r["kind"] == kind for k, v in r["values"].items()}


def metric_name(name: str) -> str:
    """Make a name valid in MLflow, which rejects `+`: `chrf++` becomes `chrfpp`."""
    return name.replace("+", "p")
