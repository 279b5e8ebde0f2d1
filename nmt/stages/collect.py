"""Take someone else's translation of a dev or test set from a file."""

from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.reading import CorpusReader
from nmt.errors import UserError
from nmt.plan.arguments.outside import Collect
from nmt.plan.store import TRANSLATION
from nmt.settings.corpora import Reading
from nmt.stages.context import Context


def run(job: Context, given: Collect) -> None:
    file, text = given.file, given.test_set
    request = Request(None, text.direction.target, Reading(), is_output=True)
    units, sources = list(CorpusReader([[file.source]], request)), text.sources()
    file.verify()
    if any(len(unit.targets) > 1 for unit in units):
        raise UserError(f"{file.origin} has several translations of a sentence. Give one system's.")
    save_translation(job, file.origin, _in_order(units, sources, file.origin), sources)


def save_translation(job: Context, origin: str, lines: list[str], sources: list[str]) -> None:
    """Store an outside system's lines, and warn if they do not look like translations."""
    lines = [" ".join(line.split()) for line in lines]
    pairs = [(source, line) for source, line in zip(sources, lines, strict=True) if source]
    if (copied := sum(source == line for source, line in pairs)) > len(pairs) / 2:
        job.journal.alarm(
            f"{copied:,} of the {len(pairs):,} lines from {origin} equal their source."
        )
    if blank := sum(not line for _, line in pairs):
        job.journal.alarm(f"{blank:,} of the {len(pairs):,} lines from {origin} are blank.")
    (job.output / TRANSLATION).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    job.journal.metrics({"lines": len(lines)})


def _in_order(units: list[Unit], sources: list[str], origin: str) -> list[str]:
    """A translation for each source. A file that holds its sources too may have any order."""
    lines, theirs = ["".join(unit.targets) for unit in units], [unit.source for unit in units]
    if any(theirs) and theirs != sources:
        by_source = {"": ""} | dict(zip(theirs, lines, strict=True))
        if missing := [source for source in sources if source not in by_source]:
            raise UserError(
                f"{origin} lacks {len(missing):,} of the set's sources, such as {missing[0]!r}. "
                "Give it the sources as they are published in sets/."
            )
        return [by_source[source] for source in sources]
    if len(lines) < len(sources) or any(lines[len(sources) :]):
        raise UserError(
            f"{origin} has {len(lines):,} lines, and its set has {len(sources):,}. It needs one "
            "for each line of the source, which is published in sets/."
        )
    return lines[: len(sources)]
