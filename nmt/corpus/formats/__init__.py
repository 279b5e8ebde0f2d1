"""The corpus readers, one module per file format.

Each reader has a function `read(source, request)` that yields `Unit`s or raises `UserError`. To add
one, list it in `_READERS` here, add its suffixes to `_FORMATS` in `nmt/corpus/opening.py`, and add
its name to the `format` setting in `nmt/settings/corpora.py`. Modules that are not in `_READERS`
hold code that several readers share.
"""

from collections.abc import Iterator
from importlib import import_module

from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.opening import Source
from nmt.errors import UserError

_TABLE = {"columns", "header", "skip_bad_rows"}
# Maps a format to its module, which is imported on first use, and to the settings that it accepts.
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
    """The format of a file: from the `format` setting, or else from its suffix.

    A file with an unknown suffix is plain text, or TSV if it must provide both sides or named
    columns.
    """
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
