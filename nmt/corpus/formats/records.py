"""Shared code of JSON Lines and Parquet: records with named fields.

The languages may be top-level fields, or nested under `translation` as in Hugging Face data sets.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from nmt.corpus.formats.headings import find_layout, no_such_columns
from nmt.corpus.formats.keys import check_has_no_keys
from nmt.corpus.formats.stated_languages import check_stated
from nmt.corpus.formats.tables import SAMPLE
from nmt.corpus.formats.units import MissingLanguageError, Request, Unit, UnstatedLanguageError
from nmt.errors import UserError


def read_records(
    name: str, records: Iterable[tuple[str, Any]], request: Request, same_keys: bool = False
) -> Iterator[Unit]:
    """Convert `(place, record)` pairs to units. A place, such as `line 7`, is for error messages.

    `same_keys` is true for a format with a schema, where all records have the same fields.
    """
    flat = ((place, _flatten(record, f"{name}, {place}")) for place, record in records)
    if not (sample := list(islice(flat, SAMPLE))):
        return
    keys = list(dict.fromkeys(key for _, record in sample for key in record))
    layout = find_layout(keys, request, name)
    if request.stated_only:
        try:
            check_stated(name, keys, [_cells(r, keys) for _, r in sample], layout, request)
        except MissingLanguageError:
            if not same_keys:
                _check_no_late_keys(name, keys, flat, request)
            raise
    if not layout:
        raise no_such_columns(name, keys, request)

    check_has_no_keys(name, (_cells(record, keys) for _, record in sample), layout, request)
    request.report.notes += layout.note(name, keys)
    for place, record in chain(sample, flat):
        where = f"{name}, {place}"
        if layout.languages and not layout.wants(
            [str(record.get(key) or "") for key in keys], request, name
        ):
            request.report.skipped["in_other_languages"] += 1
            continue
        source = "" if layout.source is None else _as_text(record, keys[layout.source], where)
        targets = []
        for key in (keys[i] for i in layout.targets):
            several = record.get(key) if isinstance(record.get(key), list) else [record.get(key)]
            targets += [_as_text({key: text}, key, where) for text in several or ()]
        weight = None if layout.weight is None else _as_text(record, keys[layout.weight], where)
        own_id = None if layout.key is None else record.get(keys[layout.key])
        yield Unit(source, tuple(targets), weight, None if own_id is None else (str(own_id),))


def _cells(record: dict[str, Any], keys: list[str]) -> list[str]:
    return ["" if record.get(key) is None else str(record[key]) for key in keys]


def _check_no_late_keys(
    name: str, keys: list[str], rest: Iterator[tuple[str, dict[str, Any]]], request: Request
) -> None:
    """Raise if the requested languages first appear after the sample that gave the field names."""
    known = {frozenset(keys)}
    for place, record in rest:
        if (own := frozenset(record)) in known:
            continue
        known.add(own)
        with suppress(MissingLanguageError, UnstatedLanguageError):
            layout = find_layout([*record], request, name)
            check_stated(name, [*record], [_cells(record, [*record])], layout, request)
            raise UserError(
                f"{name}, {place}: this record has the requested languages, but the first "
                f"{SAMPLE} records, which determine the file's fields, do not. Move this record "
                "to the top of the file."
            )


def _flatten(record: Any, where: str) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise UserError(f'{where}: not an object. Write each record like {{"en": "…", "de": "…"}}.')
    if isinstance(inner := record.get("translation"), dict):
        # Drop the record's `id`, which would be mistaken for the language code of Indonesian.
        outer = {k: v for k, v in record.items() if k not in ("translation", "id")}
        return outer | inner
    return record


def _as_text(record: dict[str, Any], key: str, where: str) -> str:
    value = record.get(key)
    if value is None or value != value:  # pandas writes NaN for an empty cell
        return ""
    try:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise ValueError
        str(value).encode()  # fails on a lone surrogate, which JSON allows
    except ValueError:
        raise UserError(
            f"{where}: `{key}` holds {value!a:.60}, which is not text. Correct the record, or "
            "choose another field in `columns`."
        ) from None
    return str(value)
