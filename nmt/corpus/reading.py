"""Reading the files of a corpus, in any format, as one stream of units."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest

from nmt.corpus.documents import check_is_no_document
from nmt.corpus.formats import format_of, read_units, settings_of
from nmt.corpus.formats.units import (
    UNCONFIRMED_REASONS,
    MissingLanguageError,
    Request,
    UnconfirmedError,
    Unit,
)
from nmt.corpus.joining import side_by_side
from nmt.corpus.lines import MAX_LINE, normalize, read_lines
from nmt.corpus.opening import Source
from nmt.errors import UserError
from nmt.settings.corpora import Reading

MAX_REFERENCES = 200


@dataclass(frozen=True)
class CorpusReader:
    """An iterable over the units of a corpus. A unit is a sentence with its translations."""

    parts: Sequence[Sequence[Source]]
    """The parts, which are read in turn. Each is one file, or a source and its target files."""
    request: Request
    weights: Source | None = None
    formats: dict[str, str] = field(default_factory=dict)
    """The format of each file that has been opened so far, by file name."""

    def __iter__(self) -> Iterator[Unit]:
        """Yield units with normalised white space.

        Units that lack a requested side, such as untranslated or unconfirmed ones, are counted in
        `request.report` and skipped. If only one side is requested, they are yielded as blanks
        instead, so that line numbers stay aligned.
        """
        request = self.request
        units: Iterator[Unit] = chain.from_iterable(map(self._part, self.parts))
        if self.weights:
            units = self._with_weights(units, self.weights)
        for unit in islice(units, *request.how.span):
            if unit.withheld and _lacks_text(unit, request):
                request.report.skipped[unit.withheld] += 1
                if request.source and request.target:
                    continue
            yield unit

    def _part(self, files: Sequence[Source]) -> Iterator[Unit]:
        request = self.request
        files = [file.with_member(may_be_plain=bool(request.how.format)) for file in files]
        is_alone = bool(len(files) == 1 and request.source and request.target)
        for file in files:
            check_is_no_document(file, request, is_alone)
        sides = [replace(request, target=None), *[replace(request, source=None)] * (len(files) - 1)]
        requests = sides if len(files) > 1 else [request]
        formats = [*map(format_of, files, requests)]
        self.formats.update(zip(map(str, files), formats, strict=True))
        _check_settings_apply(request.how, files, formats)
        columns = [*map(_normalized, map(read_units, files, formats, requests), files)]
        if len(self.parts) == 1 or len(files) > 1:  # one of several single-file parts may be empty
            columns = [*map(_not_empty, columns, files, requests)]
        if len(files) > 1:
            return side_by_side(columns, files, set(formats))
        return _marking_untranslated(columns[0]) if is_alone else columns[0]

    def _with_weights(self, units: Iterator[Unit], file: Source) -> Iterator[Unit]:
        lines = read_lines(file)
        for count, (unit, line) in enumerate(zip_longest(units, lines)):
            if unit is not None and line is not None:
                yield unit._replace(weight=_weight(line, f"{file}, line {count + 1}"))
            elif unit is not None or line:
                pairs = count + (unit is not None) + sum(1 for _ in units)
                weights = count + (line is not None) + sum(1 for _ in lines)
                raise UserError(
                    f"{file} has {weights} weights for {pairs} pairs. Give one line for each pair."
                )


def grouped(units: Iterable[Unit]) -> list[Unit]:
    """Merge units with the same source into one with all their translations, keeping the order."""
    targets: dict[str, list[str]] = {}
    for unit in units:
        targets.setdefault(unit.source, []).extend(filter(None, unit.targets))
    return [Unit(source, tuple(texts)) for source, texts in targets.items()]


def as_references(units: Sequence[Unit]) -> list[tuple[str, ...]]:
    """Each unit's non-empty targets, padded with empty strings to the same number for all units."""
    most = max((len(unit.targets) for unit in units), default=0)
    if most > MAX_REFERENCES:
        source = max(units, key=lambda unit: len(unit.targets)).source
        raise UserError(
            f"The source {source!r:.80} has {most} references, and the limit is {MAX_REFERENCES}. "
            "Remove some of them."
        )
    return [(*filter(None, unit.targets), *[""] * most)[:most] for unit in units]


def _lacks_text(unit: Unit, request: Request) -> bool:
    return bool((request.source and not unit.source) or (request.target and not any(unit.targets)))


def _marking_untranslated(units: Iterator[Unit]) -> Iterator[Unit]:
    """Set `withheld` to "untranslated" on each unit that lacks a source or a target.

    Such units cannot be dropped yet, because a file of weights has a line for them too.
    """
    for unit in units:
        is_settled = unit.withheld or (unit.source and any(unit.targets))
        yield unit if is_settled else unit._replace(withheld="untranslated")


def _normalized(units: Iterator[Unit], file: Source) -> Iterator[Unit]:
    for count, (source, targets, weight, key, withheld) in enumerate(units, 1):
        if max(map(len, (source, *targets))) > MAX_LINE:
            raise UserError(f"{file}, unit {count}: longer than {MAX_LINE:,} characters. Split it.")
        source, targets = normalize(source), tuple(map(normalize, targets))
        if weight is not None and source and any(targets):
            weight = _weight(weight, f"{file}, pair {count} ({source!r:.40})")
        yield Unit(source, targets, weight, key, withheld)


def _not_empty(units: Iterator[Unit], file: Source, request: Request) -> Iterator[Unit]:
    """Pass units through, and raise at the end if a requested side had no text at all."""
    lacking, count = {"source": request.source, "target": request.target}, 0
    has_doubts = False
    for count, unit in enumerate(units, 1):  # noqa: B007
        yield unit
        has_doubts |= unit.withheld in UNCONFIRMED_REASONS
        has = {"source": unit.source, "target": any(unit.targets)}
        if not (
            lacking := {
                side: wanted for side, wanted in lacking.items() if wanted and not has[side]
            }
        ):
            yield from units
            return
    if has_doubts:
        raise UnconfirmedError(file)
    if missing := [language for language in lacking.values() if language]:
        partly = count and len(missing) < bool(request.source) + bool(request.target)
        elsewhere = request.report.skipped["in_other_languages"]
        if elsewhere and not count:
            raise MissingLanguageError(f"{file} has rows only in other languages than those given.")
        raise (MissingLanguageError if count else UserError)(
            f"{file} has no text in {missing[0]}."
            if partly
            else f"{file} is empty. Give a file with sentences."
        )


def _weight(text: str, where: str) -> str:
    # Accept a decimal comma, unless it could be a thousands separator, as in 1,000.
    number = text if re.fullmatch(r"\s*[1-9]\d{0,2},\d{3}\s*", text) else text.replace(",", ".")
    try:
        if math.isfinite(weight := float(number)) and 0 <= weight < 1e30:
            return repr(weight)
    except ValueError:
        pass
    raise UserError(f"{where}: the weight {text!r:.40} must be a number of 0 or more, as in 1.5.")


def _check_settings_apply(how: Reading, files: list[Source], formats: list[str]) -> None:
    taken = set().union(*map(settings_of, formats))
    for name, value in how:
        if name not in taken and value != Reading.model_fields[name].default:
            raise UserError(
                f"`{name}` has no effect on {files[0]}, which is read as {formats[0]}. Remove it."
            )
