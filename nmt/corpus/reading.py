"""From a corpus's files, in whatever format, to its sentences."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest

from nmt.corpus.formats import format_of, read_units, settings_of
from nmt.corpus.formats.units import MissingLanguageError, Request, Unit
from nmt.corpus.lines import MAX_LINE, normalize, read_lines
from nmt.corpus.opening import Source
from nmt.errors import UserError
from nmt.settings.corpora import Reading

MAX_REFERENCES = 200
_UNTRANSLATED = ("untranslated",)  # as a unit's key


@dataclass(frozen=True)
class CorpusReader:
    parts: Sequence[Sequence[Source]]
    """Read one after another. Each is one file, or a source beside its targets."""
    request: Request
    weights: Source | None = None
    formats: dict[str, str] = field(default_factory=dict)
    """Of each file that has been opened."""

    def __iter__(self) -> Iterator[Unit]:
        """Units with normalised white space. Untranslated ones are counted and skipped."""
        units: Iterator[Unit] = chain.from_iterable(map(self._part, self.parts))
        if self.weights:
            units = self._weighed(units, self.weights)
        for unit in islice(units, *self.request.how.span):
            if unit.key is _UNTRANSLATED:
                self.request.report.skipped["untranslated"] += 1
            else:
                yield unit

    def _part(self, files: Sequence[Source]) -> Iterator[Unit]:
        request, files = self.request, [file.with_member() for file in files]
        sides = [replace(request, target=None), *[replace(request, source=None)] * (len(files) - 1)]
        requests = sides if len(files) > 1 else [request]
        formats = [*map(format_of, files, requests)]
        self.formats.update(zip(map(str, files), formats, strict=True))
        _check_settings_apply(request.how, files, formats)
        columns = [*map(_normalized, map(read_units, files, formats, requests), files)]
        if len(self.parts) == 1 or len(files) > 1:  # one catalogue of many may well be untranslated
            columns = [*map(_not_empty, columns, files, requests)]
        if len(files) > 1:
            return _side_by_side(columns, files, by_key=set(formats) == {"sgml"})
        return (
            _marking_untranslated(columns[0]) if request.source and request.target else columns[0]
        )

    def _weighed(self, units: Iterator[Unit], file: Source) -> Iterator[Unit]:
        lines = read_lines(file)
        for count, (unit, line) in enumerate(zip_longest(units, lines)):
            if unit is not None and line is not None:
                yield unit._replace(weight=_weight(line, f"{file}, line {count + 1}"))
            elif unit is not None or line:
                pairs = count + (unit is not None) + sum(1 for _ in units)
                weights = count + (line is not None) + sum(1 for _ in lines)
                raise UserError(
                    f"{file} has {weights} weights for {pairs} pairs. Give one for each."
                )


def grouped(units: Iterable[Unit]) -> list[Unit]:
    """One unit for each source, with all its translations, in the order of first appearance."""
    targets: dict[str, list[str]] = {}
    for unit in units:
        targets.setdefault(unit.source, []).extend(filter(None, unit.targets))
    return [Unit(source, tuple(texts)) for source, texts in targets.items()]


def as_references(units: Sequence[Unit]) -> list[tuple[str, ...]]:
    """Each unit's targets, filled up with blanks to the same number. The real ones come first."""
    most = max((len(unit.targets) for unit in units), default=0)
    if most > MAX_REFERENCES:
        source = max(units, key=lambda unit: len(unit.targets)).source
        raise UserError(f"{source!r:.80} has {most} references, and the limit is {MAX_REFERENCES}.")
    return [(*filter(None, unit.targets), *[""] * most)[:most] for unit in units]


def _marking_untranslated(units: Iterator[Unit]) -> Iterator[Unit]:
    """They are dropped only after a file of weights has been counted along."""
    return (u if u.source and any(u.targets) else u._replace(key=_UNTRANSLATED) for u in units)


def _normalized(units: Iterator[Unit], file: Source) -> Iterator[Unit]:
    for count, (source, targets, weight, key) in enumerate(units, 1):
        if len(source) + sum(map(len, targets)) > 2 * MAX_LINE:
            raise UserError(f"{file}, unit {count}: longer than {MAX_LINE:,} characters. Split it.")
        source, targets = normalize(source), tuple(map(normalize, targets))
        if weight is not None and source and any(targets):
            weight = _weight(weight, f"{file}, pair {count} ({source!r:.40})")
        yield Unit(source, targets, weight, key)


def _not_empty(units: Iterator[Unit], file: Source, request: Request) -> Iterator[Unit]:
    """Refuses a file in which a side that is wanted has no text at all."""
    lacking, count = {"source": request.source, "target": request.target}, 0
    for count, unit in enumerate(units, 1):  # noqa: B007
        yield unit
        has = {"source": unit.source, "target": any(unit.targets)}
        if not (
            lacking := {
                side: wanted for side, wanted in lacking.items() if wanted and not has[side]
            }
        ):
            yield from units
            return
    if missing := [language for language in lacking.values() if language]:
        partly = count and len(missing) < bool(request.source) + bool(request.target)
        has_units = count or request.report.skipped["in_other_languages"]
        raise (MissingLanguageError if has_units else UserError)(
            f"{file} has no text in {missing[0]}."
            if partly
            else f"{file} is empty. Give a file with sentences."
        )


def _side_by_side(
    columns: list[Iterator[Unit]], files: list[Source], by_key: bool
) -> Iterator[Unit]:
    if by_key:
        columns = _in_the_same_order([list(column) for column in columns], files)
    for rows, row in enumerate(zip_longest(*columns)):
        if None not in row:
            targets = row[1].targets if len(row) == 2 else sum((u.targets for u in row[1:]), ())
            yield Unit(row[0].source, targets, row[0].weight or row[1].weight)
            continue
        rests = [
            chain([unit], column) if unit else () for unit, column in zip(row, columns, strict=True)
        ]
        # Blank lines after the last sentence shift nothing.
        counts = [
            rows + max((n for n, u in enumerate(rest, 1) if u.source or any(u.targets)), default=0)
            for rest in rests
        ]
        if max(counts) > rows:
            sizes = " and ".join(f"{file} has {n}" for file, n in zip(files, counts, strict=True))
            raise UserError(
                f"These files must have the same number of lines, but {sizes}. "
                "Look for a missing line, a blank one, or a line break in a sentence."
            )
        return


def _in_the_same_order(columns: list[list[Unit]], files: list[Source]) -> list[Iterator[Unit]]:
    order, ordered = [unit.key for unit in columns[0]], []
    for column, file in zip(columns, files, strict=True):
        by_key = {unit.key: unit for unit in column}
        if lone := by_key.keys() ^ set(order):
            document, number = min(key for key in lone if key)
            raise UserError(
                f"Segment {number.split(' ')[0]} of the document {document} is in only one of "
                f"{files[0]} and {file}. Check that they belong to the same test set."
            )
        ordered.append(map(by_key.__getitem__, order))
    return list(ordered)


def _weight(text: str, where: str) -> str:
    # A decimal comma, unless it may be one between thousands.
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
