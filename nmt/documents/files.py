"""Reading a document's bytes, and decoding and encoding its text."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path, PurePath

from nmt.corpus.opening import COMPRESSION, Source
from nmt.errors import UserError

MAX_BYTES = 256 << 20
LINE_END = re.compile(r"\r\n?|\n")

_BYTE_ORDER_MARKS = {
    # UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


def suffix_of(name: str) -> str:
    """The lower-case suffix of a file name, ignoring compression: `.po` for `a.PO.gz`."""
    return PurePath(COMPRESSION.sub("", name)).suffix.lower()


@dataclass(frozen=True)
class Text:
    """A file's decoded text, with the encoding and byte order mark needed to write it back."""

    content: str
    """The text without its byte order mark, and with its original line endings."""
    encoding: str
    mark: bytes
    """The byte order mark, or empty if the file has none."""

    @property
    def newline(self) -> str:
        found = LINE_END.search(self.content)
        return found[0] if found else "\n"

    def lines(self) -> list[str]:
        """The lines with their endings. Unlike `str.splitlines`, this splits only at CR and LF."""
        return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", self.content)

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith("utf")

    def encode(self, content: str) -> bytes:
        """Encode `content` like the original file.

        A legacy encoding is replaced by UTF-8, since it may lack the target language's letters.
        """
        return self.mark + content.encode(self.encoding if self.is_unicode else "utf-8")

    def encode_markup(self, content: str) -> bytes:
        """Encode HTML or XML in its original encoding, with `&#…;` for unsupported characters."""
        return self.mark + content.encode(self.encoding, "xmlcharrefreplace")


@dataclass(frozen=True)
class File:
    """A document's name and its decompressed bytes."""

    name: str
    """The file name. Its suffix selects the format, and error messages start with it."""
    data: bytes
    encoding: str | None = None
    """The encoding that the user gave. It applies only if the file declares none."""
    max_bytes: int = MAX_BYTES
    """The limit on the file's size after decompression."""

    @classmethod
    def read(cls, path: Path, encoding: str | None = None) -> "File":
        with Source(path, str(path)).open() as stream:
            file = cls(str(path), stream.read(MAX_BYTES + 1), encoding)
        file.check_size(len(file.data))
        return file

    def check_size(self, unpacked: int) -> None:
        Source(Path(self.name), self.name).check_expansion(len(self.data), unpacked)
        if unpacked > self.max_bytes:
            raise UserError(
                f"{self.name} holds more than {self.max_bytes >> 20} MiB. Split it into parts."
            )

    def decode(self, declared: str | None = None) -> Text:
        """Decode the file as text.

        The encoding is the first that is given of: a byte order mark, the encoding `declared`
        inside the file, `self.encoding`, and UTF-8.
        """
        mark = next(filter(self.data.startswith, _BYTE_ORDER_MARKS), b"")
        name = _BYTE_ORDER_MARKS.get(mark) or declared or self.encoding or "UTF-8"
        data = self.data[len(mark) :]
        try:
            content = data.decode(name)
        except LookupError:
            raise UserError(
                f"{self.name} cannot be read in the unknown encoding {name}. Correct the encoding "
                "that the file declares, or else `encoding`."
            ) from None
        except UnicodeError as error:
            raise self._not_text(
                name, data[: getattr(error, "start", 0)].count(b"\n") + 1
            ) from None
        if "\0" in content:
            raise self._not_text(name, content.count("\n", 0, content.index("\0")) + 1)
        text = Text(content, codecs.lookup(name).name, mark)
        if (
            not (text.is_unicode or data.isascii())
            and data.decode(errors="ignore").encode() == data
        ):
            raise UserError(
                f"{self.name} is UTF-8, and reading it as {name} would garble it. "
                + (
                    "Correct the encoding that it declares."
                    if declared
                    else "Leave `encoding` out."
                )
            )
        return text

    def _not_text(self, encoding: str, line: int) -> UserError:
        return UserError(
            f"{self.name}, line {line}: not {encoding} text. Save it as UTF-8. If it declares no "
            "encoding, you can also set `encoding`, such as cp1252 for a file from Windows."
        )
