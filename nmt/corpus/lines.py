"""The one place where users' bytes become lines of text."""

import codecs
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path

from nmt.corpus.opening import BLOCK_BYTES, Source
from nmt.errors import UserError

MAX_LINE = 1 << 22  # characters


def normalize(text: str) -> str:
    """Make each run of white space one space."""
    return " ".join(text.split())


def read_lines(source: Source | Path, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file, normalised."""
    source = source if isinstance(source, Source) else Source.at(source)
    return map(normalize, raw_lines(source, encoding))


def raw_lines(source: Source, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file as they are, without their ends."""
    with source.open() as stream:
        # Excel for the Mac ends lines with CR alone.
        start = stream.peek().removesuffix(b"\n")
        end = "\r" if b"\r" in start.rstrip(b"\r\0") and b"\n" not in start else "\n"
        for block in read_blocks(stream, str(source), encoding, end):
            yield from block


def read_blocks(
    stream: BufferedIOBase, name: str, encoding: str | None = None, end: str = "\n"
) -> Iterator[list[str]]:
    """Yield lines as soon as they arrive. Form feed, U+2028 and their like do not end one."""
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    lines_read, unfinished, chunk = 0, "", b"..."
    while chunk:
        chunk = stream.read1(BLOCK_BYTES)
        try:
            text = unfinished + decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
            raise _not_text(name, lines_read + before.count(end.encode()) + 1, encoding) from None
        # A byte order mark can start any line, where files were joined with `cat`.
        text = text.replace(f"{end}\ufeff", end).removeprefix("\ufeff").replace("\r\n", end)
        *lines, unfinished = text.split(end)
        first = lines[0] if lines else unfinished
        if lines_read == 0 and "\0" in first:
            raise _not_text(name, 1, encoding)
        if len(first) > MAX_LINE:
            raise UserError(
                f"{name}, line {lines_read + 1}: longer than {MAX_LINE:,} characters. "
                "Put one sentence on each line."
            )
        if lines:
            yield lines
            lines_read += len(lines)
    if unfinished:
        yield [unfinished]


def _not_text(name: str, line: int, encoding: str | None) -> UserError:
    return UserError(
        f"{name}, line {line}: not {encoding or 'UTF-8'} text. Save it as UTF-8, or set its "
        "`encoding`: Windows programs write cp1252 or utf-16. If it is no text file, give it "
        "the suffix of its format."
    )
