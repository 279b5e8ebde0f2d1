"""Decoding users' files into lines of text. All line-based readers use this module."""

import codecs
import re
from collections.abc import Iterator
from io import BufferedIOBase
from itertools import chain
from pathlib import Path

from nmt.corpus.opening import BLOCK_BYTES, Source
from nmt.errors import ReadingError, UserError

MAX_LINE = 1 << 22  # characters
_BREAKING = re.compile(r"\s{2,}|[^\S\xa0\u202f]")


class WrongEncoding(ReadingError):
    """A file is not in the encoding that it was read in."""


def normalize(text: str) -> str:
    """Collapse each run of white space to one space, but keep a single no-break space."""
    if "\xa0" in text or "\u202f" in text:
        return _BREAKING.sub(" ", text.strip())
    return " ".join(text.split())


def read_lines(source: Source | Path, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a file, with normalised white space."""
    source = source if isinstance(source, Source) else Source.at(source)
    return map(normalize, raw_lines(source, encoding))


def raw_lines(source: Source, encoding: str | None = None, whole: bool = False) -> Iterator[str]:
    """Yield a file's lines without their endings. UTF-16 is detected by its byte order mark.

    With `whole`, the file is read into memory at once, and its lines may have any length.
    """
    with source.open() as stream:
        if not encoding and stream.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-16"
        end = line_end(stream.peek().removesuffix(b"\n"))
        for block in read_blocks(stream, str(source), encoding, end, whole):
            yield from block


def line_end(start: bytes) -> str:
    """Detect the line ending from a file's first bytes: LF, or the bare CR of Excel for Mac."""
    return "\r" if b"\r" in start.rstrip(b"\r\0") and b"\n" not in start else "\n"


def read_blocks(
    stream: BufferedIOBase,
    name: str,
    encoding: str | None = None,
    end: str = "\n",
    whole: bool = False,
) -> Iterator[list[str]]:
    """Yield lists of lines as soon as the stream delivers them.

    Only `end` separates lines. Form feed, U+2028 and other Unicode line separators do not.
    """
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    chunks = chain(iter(stream.read if whole else lambda: stream.read1(BLOCK_BYTES), b""), [b""])
    is_utf8 = codecs.lookup(encoding or "utf-8").name.startswith("utf-8")
    lines_read, unfinished = 0, ""
    for chunk in chunks if is_utf8 else _refuse_utf8(chunks, name, encoding):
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
        if len(first) > MAX_LINE and not whole:
            raise UserError(
                f"{name}, line {lines_read + 1}: longer than {MAX_LINE:,} characters. "
                "Put one sentence on each line."
            )
        if lines:
            yield lines
            lines_read += len(lines)
    if unfinished:
        yield [unfinished]


def _refuse_utf8(chunks: Iterator[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
    """Pass the chunks through, and raise at the end if they were valid non-ASCII UTF-8.

    A single-byte encoding such as cp1252 would decode UTF-8 without an error, and garble it.
    """
    decoder, is_ascii = codecs.getincrementaldecoder("utf-8")(), True
    for chunk in chunks:
        yield chunk
        is_ascii &= chunk.isascii()
        try:
            decoder.decode(chunk, final=not chunk)
        except UnicodeError:
            yield from chunks
            return
    if not is_ascii:
        raise WrongEncoding(
            f"{name} is UTF-8, and reading it as {encoding} would garble it.",
            "`encoding` applies to all files that are read together. Save the others as UTF-8 "
            "too, and remove the setting.",
        )


def _not_text(name: str, line: int, encoding: str | None) -> WrongEncoding:
    return WrongEncoding(
        f"{name}, line {line}: not {encoding or 'UTF-8'} text.",
        "Save it as UTF-8, or set its `encoding`: Windows programs write cp1252 or utf-16. If it "
        "is not a text file, give it the suffix of its format.",
    )
