"""`nmt inspect`."""

import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nmt.cli import reading
from nmt.errors import UserError

if TYPE_CHECKING:
    from nmt.corpus.formats.units import Request
    from nmt.corpus.opening import Source
    from nmt.corpus.reading import CorpusReader


def inspect(
    files: Annotated[list[Path], Argument(help="One file with both languages, or one for each.")],
    source: Annotated[str | None, Option(help="The source language.")] = None,
    target: Annotated[
        str | None,
        Option(
            help="The target language. For monolingual text, give only one of --source and "
            "--target."
        ),
    ] = None,
    pairs: Annotated[
        bool,
        Option(
            "--pairs",
            help="Print the pairs as they are read, as JSON Lines, in place of the overview.",
        ),
    ] = False,
    format: reading.Format = None,
    encoding: reading.Encoding = None,
    source_column: reading.SourceColumn = None,
    target_column: reading.TargetColumn = None,
    sheet: reading.Sheet = None,
    delimiter: reading.Delimiter = None,
    quoted: reading.Quoted = None,
    header: Annotated[
        bool | None,
        Option(help="Whether a table has a header row. [default: detected]", show_default=False),
    ] = None,
    skip_bad_rows: Annotated[
        bool,
        Option("--skip-bad-rows", help="Skip a table's rows that have too many or too few cells."),
    ] = False,
    keep_unconfirmed: Annotated[
        bool,
        Option(
            "--keep-unconfirmed",
            help="Also read translations that are marked as unconfirmed, fuzzy, machine-made or "
            "rejected.",
        ),
    ] = False,
    placeholders: Annotated[
        bool,
        Option(
            "--placeholders", help="Keep the inline codes of TMX and XLIFF, and show them as tags."
        ),
    ] = False,
) -> None:
    """Show how a corpus is read, and what cleaning would drop."""
    from nmt.corpus.formats.units import Request
    from nmt.corpus.reading import CorpusReader

    if not (source and target if len(files) > 1 else source or target):
        raise UserError("Name the languages, as in --source en --target de.")
    how = reading.settings(
        source_column,
        target_column,
        format=format,
        encoding=encoding,
        sheet=sheet,
        delimiter=delimiter,
        quoted=quoted,
        header=header,
        skip_bad_rows=skip_bad_rows or None,
        keep_unconfirmed=keep_unconfirmed or None,
    )
    request = Request(source, target, how, placeholders)
    reader = CorpusReader(_parts([*map(str, files)], request), request)
    if pairs:
        _print_pairs(reader)
    else:
        _print_overview(reader)


def _parts(patterns: list[str], request: "Request") -> list[list["Source"]]:
    """Expand the globs, and group the files into the parts of a corpus.

    Parts are read one after another. The files within a part, such as a source file and its target
    file, are read line by line together.
    """
    from nmt.corpus.opening import Source
    from nmt.settings.locations import check_counterparts, expand

    matches = [expand(pattern, Path()) for pattern in patterns]
    files = [Source.at(file) for found in matches for file in found]
    if len(matches) == 1 or _are_memories(files, request):
        return [[file] for file in files]
    if len(matches[0]) == 1:  # one source file, with its target or its references
        return [files]
    try:
        check_counterparts(*zip(patterns, matches, strict=True))
    except ValueError as problem:
        raise UserError(f"{problem}.") from None
    return [[*map(Source.at, part)] for part in zip(*matches, strict=True)]


def _are_memories(files: list["Source"], request: "Request") -> bool:
    """Whether each file is a translation memory with both languages.

    Two PO or XLIFF files might instead hold one language each, so those are read to find out.
    """
    from nmt.corpus.formats import format_of, read_units
    from nmt.corpus.formats.units import Report

    formats = {request.how.format or file.implied_format for file in files}
    if not formats <= {"tmx", "xliff", "po"}:
        return False
    if len(files) == 2 and "tmx" not in formats:
        trial = replace(request, report=Report())
        try:
            for file in files:
                list(read_units(file, format_of(file, trial), trial))
        except UserError:
            return False
    return True


def _print_pairs(reader: "CorpusReader") -> None:
    request = reader.request
    for unit in reader:
        for target in unit.translations:
            sides = {"source": unit.source, "target": target}
            pair = {side: text for side, text in sides.items() if getattr(request, side)}
            sys.stdout.buffer.write(json.dumps(pair, ensure_ascii=False).encode() + b"\n")
    for line in request.report.lines():
        print(line, file=sys.stderr)


def _print_overview(reader: "CorpusReader") -> None:
    from nmt.corpus.overview import overview
    from nmt.corpus.storing import store_lines, store_pairs

    request = reader.request
    with tempfile.TemporaryDirectory() as scratch:
        store = store_pairs if request.source and request.target else store_lines
        corpus = store(Path(scratch), reader)
        lines = [f"{file}: {name}" for file, name in reader.formats.items()]
        lines += [*request.report.lines(), "", *overview(corpus, request, os.cpu_count() or 1)]
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))
