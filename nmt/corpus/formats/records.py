"""Records with named fields, flat or under `translation` as Hugging Face has them."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from nmt.corpus.formats.headings import find_layout, no_such_columns
from nmt.corpus.formats.tables import SAMPLE
from nmt.corpus.formats.units import Request, Unit
from nmt.errors import UserError


def read_records(name: str, records: Iterable[tuple[str, Any]], request: Request) -> Iterator[Unit]:
    """Each record comes after its place in the file, such as `line 7`."""
    flat = ((place, _flatten(record, f"{name}, {place}")) for place, record in records)
    if not (sample := list(islice(flat, SAMPLE))):
        return
    keys = list(dict.fromkeys(key for _, record in sample for key in record))
    if not (layout := find_layout(keys, request, name)):
        raise no_such_columns(name, keys, request)

    request.report.notes += layout.note(name, keys)
    for place, record in chain(sample, flat):
        where = f"{name}, {place}"
        if layout.languages and not layout.wants([str(record.get(key) or "") for key in keys]):
            request.report.skipped["in_other_languages"] += 1
            continue
        source = "" if layout.source is None else _as_text(record, keys[layout.source], where)
        targets = []
        for key in (keys[i] for i in layout.targets):
            several = record.get(key) if isinstance(record.get(key), list) else [record.get(key)]
            targets += [_as_text({key: text}, key, where) for text in several or ()]
        weight = None if layout.weight is None else _as_text(record, keys[layout.weight], where)
        yield Unit(source, tuple(targets), weight)


def _flatten(record: Any, where: str) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise UserError(f'{where}: not an object such as {{"en": "…", "de": "…"}}.')
    if isinstance(inner := record.get("translation"), dict):
        # Fields beside the languages are never text, though `id` is Indonesian's code.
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
        str(value).encode()  # JSON can spell half of a character
    except ValueError:
        raise UserError(f"{where}: `{key}` holds {value!a:.60}, which is no text.") from None
    return str(value)
