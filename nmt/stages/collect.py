"""Read an outside system's translation of a dev or test set from a file."""

from contextlib import suppress

from nmt.corpus.files import InputFile
from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.lines import WrongEncoding, normalize
from nmt.corpus.reading import CorpusReader
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.plan.arguments.outside import Collect
from nmt.plan.store import write_translation
from nmt.settings.corpora import Reading
from nmt.stages.context import Context

_ENOUGH_LINES = 10
_MANY_MISPLACED = 0.3  # warn above this share of lines; a shuffled file has about 0.6


def run(job: Context, given: Collect) -> None:
    file, text = given.file, given.test_set
    sources = text.sources()
    try:
        units = _read(file, text.direction, sources)
    except WrongEncoding as error:
        raise UserError(f"{error.problem} Save it as UTF-8.") from None
    file.verify()
    if any(len(unit.targets) > 1 for unit in units):
        raise UserError(
            f"{file.origin} has several translations of a sentence. Give a file with one system's "
            "translations only."
        )
    lines = _in_order(units, sources, file.origin)
    save_translation(job, file.origin, lines, sources)
    if references := text.references():
        _warn_of_wrong_order(job, file.origin, lines, references[0])


def save_translation(job: Context, origin: str, lines: list[str], sources: list[str]) -> None:
    """Store an outside system's translations. Warn if any are blank, or if most copy the source."""
    lines = [*map(normalize, lines)]
    pairs = [(source, line) for source, line in zip(sources, lines, strict=True) if source]
    if (copied := sum(source == line for source, line in pairs)) > len(pairs) / 2:
        job.journal.alarm(
            f"{copied:,} of the {len(pairs):,} lines from {origin} equal their source."
        )
    if blank := sum(not line for _, line in pairs):
        job.journal.alarm(f"{blank:,} of the {len(pairs):,} lines from {origin} are blank.")
    write_translation(job.output, lines)
    job.journal.metrics({"lines": len(lines)})


def _read(file: InputFile, direction: Direction, sources: list[str]) -> list[Unit]:
    """Read the file's translations, with their sources if the file has them."""

    def read(source: str | None) -> list[Unit]:
        request = Request(source, direction.target, Reading(), is_output=True)
        return list(CorpusReader([[file.source]], request))

    units = read(None)
    if not any(unit.source for unit in units):
        # In a file that labels its languages, the source is read only if it is asked for.
        with suppress(UserError):
            pairs = read(direction.source)
            if {unit.source for unit in pairs} & set(filter(None, sources)):
                return pairs
    return units


def _warn_of_wrong_order(
    job: Context, origin: str, lines: list[str], references: list[str]
) -> None:
    """Warn if many lines are closer to a neighbouring line's reference than to their own.

    A sorted or shifted file has the right number of lines, so it would otherwise just score low.
    """
    ours, theirs = ([*map(_fourgrams, side)] for side in (lines, references))

    def jaccard(line: int, offset: int) -> float:
        other = theirs[(line + offset) % len(theirs)]
        return len(ours[line] & other) / max(1, len(ours[line] | other))

    misplaced = [i for i in range(len(lines)) if max(jaccard(i, -1), jaccard(i, 1)) > jaccard(i, 0)]
    if len(lines) >= _ENOUGH_LINES and len(misplaced) > _MANY_MISPLACED * len(lines):
        job.journal.alarm(
            f"{len(misplaced):,} of the {len(lines):,} lines from {origin}, such as line "
            f"{misplaced[0] + 1:,}, resemble a neighbouring line's reference more than their own. "
            "Check that the file has no header, and has the same order as the source in the "
            "output folder's sets/."
        )


def _fourgrams(line: str) -> set[str]:
    return {line[i : i + 4] for i in range(len(line) - 3)}


def _in_order(units: list[Unit], sources: list[str], origin: str) -> list[str]:
    """The translations in the order of `sources`.

    If the file includes source sentences, its lines are matched by those and may be in any order.
    Otherwise they are matched by position.
    """
    lines, theirs = ["".join(unit.targets) for unit in units], [unit.source for unit in units]
    if any(theirs) and theirs != sources:
        by_source = {"": ""} | dict(zip(theirs, lines, strict=True))
        if missing := [source for source in sources if source not in by_source]:
            raise UserError(
                f"{origin} lacks {len(missing):,} of the set's sources, such as {missing[0]!r}. "
                "Translate the source file in the output folder's sets/."
            )
        return [by_source[source] for source in sources]
    if len(lines) < len(sources) or any(lines[len(sources) :]):
        raise UserError(
            f"{origin} has {len(lines):,} lines, and its set has {len(sources):,}. It needs one "
            "line for each line of the source file in the output folder's sets/."
        )
    return lines[: len(sources)]
