"""A reader for each format of users' files. All stream `Unit`s, or raise `UserError`."""

from collections.abc import Iterator
from importlib import import_module

from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.opening import Source
from nmt.errors import UserError

# Each format's module, imported when it is needed, and the settings that it takes.
_TABLE = {"columns", "header", "skip_bad_rows"}
_READERS = {
    "text": ("text", {"encoding"}),
    "iwslt": ("iwslt", {"encoding"}),
    "tsv": ("tsv", {"encoding", "quoted", *_TABLE}),
    "csv": ("csv", {"encoding", "delimiter", *_TABLE}),
    "xlsx": ("xlsx", {"sheet", "columns", "header"}),
    "jsonl": ("jsonl", {"encoding", "columns"}),
    "parquet": ("parquet", {"columns"}),
    "tmx": ("tmx", {"keep_unconfirmed"}),
    "xliff": ("xliff", {"keep_unconfirmed"}),
    "po": ("po", {"keep_unconfirmed"}),
    "wmt": ("wmt", set()),
    "sgml": ("sgml", {"encoding"}),
}


def format_of(source: Source, request: Request) -> str:
    """A file with no telling suffix is text, or is tab-separated if it must give several things."""
    name = request.how.format or source.implied_format
    if name == "xml":
        from nmt.corpus.formats.markup import format_of_xml

        return format_of_xml(source)
    columns = request.how.columns
    named = (request.source and columns.source) or (request.target and columns.target)
    return name or ("tsv" if (request.source and request.target) or named else "text")


def settings_of(name: str) -> set[str]:
    return {"format", "rows", *_READERS[name][1]}


def read_units(source: Source, name: str, request: Request) -> Iterator[Unit]:
    if name in ("text", "iwslt") and request.source and request.target:
        raise UserError(f"{source} is plain text, so it needs a second file with its translations.")
    return import_module(f"{__name__}.{_READERS[name][0]}").read(source, request)
