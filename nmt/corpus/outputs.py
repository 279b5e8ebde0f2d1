"""Reading a system's translations and their references for scoring, from files in any format."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from nmt.corpus.formats import format_of, settings_of
from nmt.corpus.formats.units import UNCONFIRMED_REASONS, Report, Request, UnconfirmedError, Unit
from nmt.corpus.lines import WrongEncoding
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader, as_references, grouped
from nmt.errors import UserError
from nmt.settings.corpora import Columns, Reading

log = logging.getLogger(__name__)


def read_outputs(
    output: Source,
    references: Sequence[Source],
    language: str,
    how: Reading,
    column: str | None = None,
    encoding: str | None = None,
    advice: str = "For a table, give --output-column.",
) -> tuple[list[str], list[list[str]]]:
    """Return the translations, and one list of lines per reference, all in the same order.

    `how` has the reading settings of the references. `column` and `encoding` apply to `output`.
    `advice` is appended to the warning that a file is being scored against itself.
    """
    output = output.with_member()
    takes_encoding = "encoding" in settings_of(format_of(output, Request(None, language)))
    own = Reading(
        encoding=(encoding or how.encoding) if takes_encoding else None,
        columns=Columns(target=[column] if column else None),
    )
    try:
        units = list(CorpusReader([[output]], Request(None, language, own, is_output=True)))
    except WrongEncoding as error:
        raise UserError(f"{error.problem} Name its encoding with --output-encoding.") from None
    if any(len(unit.targets) > 1 for unit in units):
        raise UserError(
            f"{output} has several translations of a sentence. Give a file with the output of one "
            "system."
        )
    _warn_of_blanks(units, output)
    columns: list[list[str]] = []
    for file in references:
        items = _matching(units, _references(file, language, how, len(units)), output, file)
        _warn_of_blanks(items, file)
        if file == output and [i.targets for i in items] == [u.targets for u in units]:
            log.warning("%s is scored against itself. %s", file, advice)
        columns += map(list, zip(*as_references(items), strict=True))
    return ["".join(unit.targets) for unit in units], columns


def _references(file: Source, language: str, how: Reading, count: int) -> list[Unit]:
    """Read a reference file.

    Unconfirmed references are left blank if `count`, the number of system translations, equals the
    number of confirmed references. Otherwise they are read too, with a warning.
    """

    def read(how: Reading) -> list[Unit]:
        return list(CorpusReader([[file]], Request(None, language, how)))

    with suppress(UnconfirmedError):
        items = read(how)
        confirmed = [item for item in items if any(item.targets)]
        has_doubts = any(item.withheld in UNCONFIRMED_REASONS for item in items)
        if not has_doubts or count in (len(confirmed), len(grouped(confirmed))):
            return items
    log.warning("%s has references that are unconfirmed, machine-made or rejected.", file)
    return read(how.model_copy(update={"keep_unconfirmed": True}))


def _warn_of_blanks(units: list[Unit], file: Source) -> None:
    blanks = Report(Counter(unit.withheld for unit in units if unit.withheld))
    for line in blanks.lines():
        log.warning("%s: %s Those lines are scored as empty.", file, line)


def _matching(outputs: list[Unit], items: list[Unit], output: Source, file: Source) -> list[Unit]:
    """Return one of the reference `items` for each output, in the outputs' order.

    The system may have translated all items, only those that have a reference, or each distinct
    source of those once. The first of these lists that is as long as `outputs` is used.
    """
    translated = [item for item in items if any(item.targets)]
    readings = [items]
    if any(item.source for item in items):
        readings += [translated, grouped(translated)]
    else:  # only blank lines at the end can be left out without shifting the rest
        last = max(i for i, item in enumerate(items) if any(item.targets))
        if last < len(outputs) and not any(any(u.targets) for u in outputs[len(items) :]):
            readings.append((items + [Unit("", ("",))] * len(outputs))[: len(outputs)])
    for reading in readings:
        if len(reading) == len(outputs):
            return _in_order_of(outputs, reading, f"{output} and {file}")
    raise UserError(
        f"These files must have the same number of lines, but {output} has {len(outputs)} and "
        f"{file} has {len(items)}. Look for a missing line, or a line break in a sentence."
    )


def _in_order_of(outputs: list[Unit], items: list[Unit], files: str) -> list[Unit]:
    """Reorder references to match the outputs, if both files have the same sources or ids."""
    for field in ("source", "key"):
        by_name = {getattr(item, field): item for item in items}
        names = [getattr(unit, field) for unit in outputs]
        if len(by_name) == len(items) and by_name.keys() == set(names):
            return [by_name[name] for name in names]
    known = {item.source or item.key for item in items}
    for number, (unit, item) in enumerate(zip(outputs, items, strict=True), 1):
        if (
            (name := unit.source or unit.key)
            and name in known
            and name != (item.source or item.key)
        ):
            raise UserError(
                f"{files} have different sources in item {number}. Both files must have the same "
                "source sentences in the same order."
            )
    return items
