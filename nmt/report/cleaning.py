"""What cleaning dropped from each corpus, with examples."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from nmt.errors import listing
from nmt.plan.plan import Plan
from nmt.plan.store import DROPPED
from nmt.report.histories import Histories, ReportHistory

_LABEL_SUFFIX = {
    "gather": ", aligned",
    "clean": "",
    "threshold": ", by similarity",
    "rescore": ", rescored",
    "exclude": ", against other directions' sets",
}
_NOT_DROPPED = re.compile(r"lines|kept|repaired_\w+")
_REASON = re.compile(r"(\w+): [\d,]+")
_EXAMPLE = re.compile(r"(?:  (\d+): )?(['\"].*)")


@dataclass(frozen=True)
class Example:
    line: int | None
    sides: list[str]
    """A source and a target, or one line of monolingual text."""


@dataclass(frozen=True)
class CleaningResult:
    """The outcome of one job that drops pairs, such as `clean`."""

    corpus: str
    lines: int | None
    dropped: dict[str, int]
    """The number of lines dropped by each filter that dropped any."""
    examples: dict[str, list[Example]]

    @classmethod
    def of(cls, corpus: str, history: ReportHistory) -> "CleaningResult":
        counts = history.metrics
        dropped = {name: n for name, n in counts.items() if n and not _NOT_DROPPED.fullmatch(name)}
        examples = parse_examples(history.artifacts.get(DROPPED, ""), next(iter(dropped), ""))
        return cls(corpus, counts.get("lines"), dropped, examples)

    @property
    def total(self) -> int:
        return sum(self.dropped.values())


def cleanings(plan: Plan, histories: Histories) -> Iterator[CleaningResult]:
    """Yield the result of each job that drops pairs.

    If a corpus was cleaned with different settings, each label also names the systems that use it.
    """
    jobs = [job for job in plan.jobs.values() if job.stage in _LABEL_SUFFIX]
    ways = Counter((job.stage, job.name) for job in jobs)
    users: dict[str, dict[str, None]] = {job.key: {} for job in jobs}
    for run in plan.runs:
        for key in users.keys() & plan.upstream([run.train]).keys():
            users[key][run.system] = None
    for job in jobs:
        name = job.name + _LABEL_SUFFIX[job.stage]
        if ways[job.stage, job.name] > 1:
            name += f" (for {listing(users[job.key], 3)})"
        yield CleaningResult.of(name, histories[job.key])


def parse_examples(text: str, reason: str) -> dict[str, list[Example]]:
    """Parse a job's `dropped.txt`. Examples above its first heading were dropped for `reason`."""
    examples: dict[str, list[Example]] = {}
    for line in text.split("\n"):
        if heading := _REASON.fullmatch(line):
            reason = heading[1]
        elif found := _EXAMPLE.fullmatch(line):
            sides = [*map(_unquoted, re.split(" → (?=['\"])", found[2])[:2])]
            examples.setdefault(reason, []).append(Example(int(found[1] or 0) or None, sides))
    return examples


def _unquoted(literal: str) -> str:
    try:
        return str(ast.literal_eval(literal))
    except (SyntaxError, ValueError):  # a long text, which was cut off before its closing quote
        return f"{literal[1:]}…"
