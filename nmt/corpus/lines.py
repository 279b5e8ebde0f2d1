"""The one place where users' bytes become lines of text."""

import lzma
import zlib
from collections.abc import Iterator
from io import BufferedIOBase, BufferedReader, RawIOBase
from pathlib import Path
from typing import cast

from xopen import xopen

from nmt.errors import UserError

MAX_LINE_BYTES = 1 << 22
_BLOCK_BYTES = 1 << 18


def read_lines(path: Path, name: str | None = None) -> Iterator[str]:
    """The lines of a file, which may be compressed. Messages call it `name`."""
    name = name or str(path)
    try:
        with xopen(path, "rb", threads=0) as file:
            buffered = BufferedReader(cast(RawIOBase, file), _BLOCK_BYTES)
            _check_start(buffered.peek(), name)
            for block in read_blocks(buffered, name):
                yield from block
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UserError(f"Cannot read {name}: {error.strerror}.") from None
    except Exception as error:
        # Each decompressor has an error class of its own, with no common base.
        damaged = isinstance(error, OSError | EOFError | lzma.LZMAError | zlib.error)
        if damaged or type(error).__module__.startswith(("isal", "zlib_ng", "backports", "compr")):
            raise UserError(
                f"{name} is cut short or damaged ({error}). Fetch or compress it again."
            ) from None
        raise


def read_blocks(stream: BufferedIOBase, name: str) -> Iterator[list[str]]:
    """Yield lines as soon as they arrive, with each run of white space made one space.

    Only LF ends a line. CR, form feed, U+2028 and their like are white space inside it.
    """
    lines_read, unfinished = 0, b""
    while chunk := stream.read1(_BLOCK_BYTES):
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        if len(lines[0] if lines else unfinished) > MAX_LINE_BYTES:
            raise UserError(
                f"{name}, line {lines_read + 1}: longer than {MAX_LINE_BYTES >> 20} MiB. "
                "Put one sentence on each line, and end lines with LF or CRLF."
            )
        if lines:
            yield [_decode(line, name, n) for n, line in enumerate(lines, lines_read + 1)]
            lines_read += len(lines)
    if unfinished:
        yield [_decode(unfinished, name, lines_read + 1)]


def _check_start(start: bytes, name: str) -> None:
    """Refuse the files that would pass as UTF-8, and give the wrong lines."""
    first, _, rest = start.partition(b"\n")
    if b"\0" in first:
        raise UserError(
            f"{name}, line 1: not UTF-8 text. Save it as UTF-8 if it is UTF-16, or unpack it if it "
            "is a tar or zip archive."
        )
    if not rest and first.count(b"\r") > 1:
        raise UserError(f"{name} ends its lines with CR alone. Save it with LF or CRLF.")


def _decode(line: bytes, name: str, number: int) -> str:
    try:
        # Any line can start with a byte order mark, where files were joined with `cat`.
        return " ".join(line.decode("utf-8").removeprefix("\ufeff").split())
    except UnicodeDecodeError as error:
        raise UserError(
            f"{name}, line {number}: not UTF-8 (byte 0x{line[error.start]:02x} at position "
            f"{error.start + 1}). Save the file as UTF-8, or convert it with `iconv`."
        ) from None
