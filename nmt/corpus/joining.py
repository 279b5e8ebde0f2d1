"""Pairing the units of a source file with those of its target files, by key or by position."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from nmt.corpus.formats.units import Unit
from nmt.corpus.opening import Source
from nmt.errors import UserError

_LOOK_AHEAD = 20_000  # units read from each file to decide whether to join by key
_UNMATCHED = Unit("", ("",), withheld="in_only_one_file")

Columns = list[Iterator[Unit]]


def side_by_side(columns: Columns, files: list[Source], formats: set[str]) -> Iterator[Unit]:
    """Join the units of a source file and its target files into parallel units.

    `columns` has one iterator per file, with the source first. Files whose units share keys, such
    as message ids, are joined by key, and other files by position.
    """
    if formats == {"po", "xliff"}:
        raise UserError(
            f"{files[0]} and {files[1]} cannot be joined, because PO and XLIFF identify their "
            "messages differently. Export both as PO, or both as XLIFF."
        )
    if formats == {"sgml"}:
        columns = _in_the_same_order([list(column) for column in columns], files)
    elif formats.isdisjoint(("text", "iwslt")):
        starts = [list(islice(column, _LOOK_AHEAD)) for column in columns]
        columns = [*map(chain, starts, columns)]
        if formats == {"po"} or _share_keys(starts, files, is_catalogue=formats == {"xliff"}):
            return _by_key(columns, files)
    return _by_position(columns, files)


def _joined(row: Sequence[Unit]) -> Unit:
    source, first = row[0], row[1]
    targets = first.targets if len(row) == 2 else sum((unit.targets for unit in row[1:]), ())
    withheld = source.withheld or first.withheld
    return Unit(source.source, targets, source.weight or first.weight, None, withheld)


def _share_keys(starts: list[list[Unit]], files: list[Source], is_catalogue: bool) -> bool:
    """Whether the files can be joined by key, judging from their first units.

    `is_catalogue` is true for XLIFF files, whose keys are message ids. A table's ids are not usable
    as keys if they repeat, as document ids do, or if they are row numbers that start at 0 in one
    file and at 1 in the other.
    """
    keys = [{unit.key for unit in start if unit.key} for start in starts]
    shared, fewest = len(set.intersection(*keys)), min(map(len, keys))
    if is_catalogue or not shared:
        return shared > fewest / 2
    if [*map(len, keys)] != [*map(len, starts)] or _count_from_0_and_1(starts):
        return False
    if shared <= fewest / 2:
        raise UserError(
            f"{files[0]} and {files[1]} share only {shared:,} of their first {fewest:,} ids, so it "
            "is unclear whether their rows go together by id or by position. Sort both by id, or "
            "remove that column."
        )
    return True


def _count_from_0_and_1(starts: list[list[Unit]]) -> bool:
    def counts_from(first: int, units: list[Unit]) -> bool:
        return all(unit.key == (str(number),) for number, unit in enumerate(units, first))

    return all(any(counts_from(first, start) for start in starts) for first in (0, 1))


def _by_key(columns: Columns, files: list[Source]) -> Iterator[Unit]:
    """Join by key, in the source's order. Target units are buffered only if they come early."""
    sources, *targets = columns
    held: list[dict[object, deque[Unit]]] = [defaultdict(deque) for _ in targets]

    def take(key: object, column: Iterator[Unit], early: dict[object, deque[Unit]]) -> Unit:
        if early.get(key):
            return early[key].popleft()
        for unit in column:
            if unit.key == key:
                return unit
            early[unit.key].append(unit)
        return _UNMATCHED

    has_match = False
    for source in sources:
        found = [take(source.key, *target) for target in zip(targets, held, strict=True)]
        has_match |= found[0] is not _UNMATCHED
        unit = _joined([source, *found])
        yield unit._replace(withheld=unit.withheld or "untranslated")
    if not has_match:
        raise UserError(
            f"{files[0]} and {files[1]} have no key in common, so their messages cannot be paired. "
            "Give two localisation files with the same message ids."
        )
    yield from (_UNMATCHED for _ in chain(*held[0].values(), targets[0]))


def _by_position(columns: Columns, files: list[Source]) -> Iterator[Unit]:
    for rows, row in enumerate(zip_longest(*columns)):
        if None not in row:
            yield _joined(row)
            continue
        rests = [
            chain([unit], column) if unit else () for unit, column in zip(row, columns, strict=True)
        ]
        # Trailing blank lines do not misalign the files, so they are not counted.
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


def _in_the_same_order(columns: list[list[Unit]], files: list[Source]) -> Columns:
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
