"""`nmt translate --input --output`."""

import logging
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from nmt.errors import UserError, listing

if TYPE_CHECKING:
    from nmt.documents.file_set import FileSet, TranslatedFile
    from nmt.documents.translating import SegmentTranslator

log = logging.getLogger(__name__)

_FLAGGED_SHOWN = 20

Input = Annotated[
    str | None,
    Option(
        "--input",
        help="A document, a folder or a glob in quotes, to translate in place of standard input: "
        "PO, XLIFF, SRT, VTT, HTML, Markdown, DOCX or plain text.",
    ),
]
Output = Annotated[
    str | None,
    Option(
        "--output",
        help="The file to write. If --input has several files, the folder for their translations.",
    ),
]


def plan(input: str | None, output: str | None, **line_options: object) -> "FileSet | None":
    """The files to translate, or None for standard input.

    `line_options` are the options that work only on standard input, with their values. It is an
    error if one of them is given with `--input`.
    """
    if input is None and output is None:
        return None
    if input is None or output is None:
        raise UserError(
            "--input and --output must be given together. To translate plain lines, use standard "
            "input and output instead."
        )
    if given := [f"--{name}" for name, value in line_options.items() if value]:
        raise UserError(
            f"{given[0]} works only for lines on standard input. Leave it out with --input."
        )
    from nmt.documents.file_set import FileSet

    return FileSet.plan(input, output)


def translate(files: "FileSet", translator: "SegmentTranslator", encoding: str | None) -> None:
    """Translate the files, with a line for each finished one, and a progress bar on a terminal."""
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    from nmt.driver.pipes import PlainConsole

    console = PlainConsole(stderr=True)
    if files.skipped:
        skipped = listing(map(str, files.skipped))
        console.print(f"Left out, as nmt does not translate such files: {skipped}")
    sizes = {path: path.stat().st_size for path in files.outputs}
    starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
    name = TextColumn("{task.description}", markup=False)
    columns = name, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=sum(sizes.values()))

        def advance(path: Path, share: float) -> None:
            bar.update(task, description=path.name, completed=starts[path] + share * sizes[path])

        files.translate(translator, encoding, advance, lambda file: console.print(_summary(file)))


def warn_of_document(start: bytes) -> None:
    """Warn if `start`, the first bytes of standard input, belong to a document."""
    from nmt.documents.recognizing import looks_like

    if kind := looks_like(start):
        log.warning(
            "Standard input looks like %s. Translating it line by line destroys the format: use "
            "--input FILE --output FILE.",
            kind,
        )


def _summary(file: "TranslatedFile") -> str:
    if not file.segments:
        return f"{file.output}: nothing was translated, as {file.input} has no untranslated text"
    counts = f"{file.segments:,} segment{'s' * (file.segments != 1)} translated"
    lines = [f"{file.output}: {counts}" + f", {len(file.flagged):,} to review" * bool(file.flagged)]
    for flagged in file.flagged[:_FLAGGED_SHOWN]:
        lines.append(f"  {file.input}, {flagged.place}: {', '.join(flagged.flags)}")
    if len(file.flagged) > _FLAGGED_SHOWN:
        lines.append(f"  and {len(file.flagged) - _FLAGGED_SHOWN:,} more")
    return "\n".join(lines)
