"""What a check finds, how jobs pass it back, and how it is shown."""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from enum import StrEnum, auto
from pathlib import Path

from nmt.plan.store import FORMAT, Store
from nmt.storage import read_json, write_json


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    """The run would work, but perhaps not as the user expects."""
    UNKNOWN = "unknown"
    """The check gave up before it had an answer."""
    FAILED = "FAILED"


class Topic(StrEnum):
    """What a finding is about. ExperimentResults are shown in this order."""

    SLURM = auto()
    FILES = auto()
    LOCKS = auto()
    GPUS = auto()
    WORKERS = auto()
    REQUEUE = auto()
    DATA = auto()
    TRAINING = auto()
    CHECK = auto()


@dataclass(frozen=True)
class Finding:
    status: Status
    topic: Topic
    text: str
    """What was found and, unless all is well, what to do about it."""
    place: str = ""
    """The node, rules, corpus or training that the finding is about. Printed before `text`."""


@dataclass(frozen=True)
class Board:
    """A message board on the shared file system, for the check's job of one rule.

    The job posts its findings and the topic that it is testing, and `nmt check` reads them. Each
    finding is a separate file, since appending from several nodes is unsafe on NFS.
    """

    store: Store
    rule: str

    def post(self, status: Status, topic: Topic, text: str, place: str = "") -> None:
        finding = Finding(status, topic, " ".join(text.split()), place)
        write_json(self._file(f"finding.{uuid.uuid4().hex}"), asdict(finding), FORMAT)

    def findings(self) -> list[Finding]:
        files = sorted(self._folder.glob(f"{self.rule}.finding.*"), key=lambda f: f.stat().st_mtime)
        posted = (read_json(file, FORMAT) for file in files)
        return [
            Finding(Status(f["status"]), Topic(f["topic"]), f["text"], f["place"]) for f in posted
        ]

    def has_failed(self) -> bool:
        return any(finding.status is Status.FAILED for finding in self.findings())

    def begin(self, topic: Topic) -> None:
        write_json(self._file("topic"), {"topic": topic}, FORMAT)

    def topic(self) -> Topic | None:
        """The topic that the job is working on, or None if it has not begun."""
        file = self._file("topic")
        return Topic(read_json(file, FORMAT)["topic"]) if self._lists(file) else None

    def finish(self) -> None:
        write_json(self._file("finished"), {}, FORMAT)

    def is_finished(self) -> bool:
        return self._lists(self._file("finished"))

    @property
    def _folder(self) -> Path:
        return self.store.root / "findings"

    def _file(self, kind: str) -> Path:
        return self._folder / f"{self.rule}.{kind}.json"

    def _lists(self, file: Path) -> bool:
        """Whether `file` exists. Listing the folder bypasses NFS's cache of missing files."""
        return file in self._folder.glob(f"{self.rule}.*")


def lines(findings: Iterable[Finding]) -> Iterator[str]:
    """Format the findings, sorted by topic. Equal findings from several places share a line."""
    places: dict[tuple[Status, Topic, str], set[str]] = {}
    for finding in sorted(findings, key=lambda finding: list(Topic).index(finding.topic)):
        where = places.setdefault((finding.status, finding.topic, finding.text), set())
        where.update(finding.place.split(", "))
    for (status, topic, text), where in places.items():
        prefix = ", ".join(sorted(filter(None, where)))
        yield f"{status:8} {topic:9} {prefix}{': ' if prefix else ''}{text}"
