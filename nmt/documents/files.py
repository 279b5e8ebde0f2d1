"""A document's bytes, and the text that they encode."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path, PurePath

from nmt.corpus.opening import Source
from nmt.errors import UserError

MAX_BYTES = 256 << 20
COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
LINE_END = re.compile(r"\r\n?|\n")

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, with which it starts
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


def suffix_of(name: str) -> str:
    """A name's suffix in lower case, not counting a compression's: `.po` in `a.PO.gz`."""
    return PurePath(COMPRESSION.sub("", name)).suffix.lower()


@dataclass(frozen=True)
class Text:
    """A file's characters, and what is needed to store others in the same way."""

    content: str
    """Without the byte order mark. Line ends are as the file has them."""
    encoding: str
    mark: bytes

    @property
    def newline(self) -> str:
        found = LINE_END.search(self.content)
        return found[0] if found else "\n"

    def lines(self) -> list[str]:
        """The lines with their ends. Unlike in `str.splitlines`, only CR and LF end one."""
        return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", self.content)

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith("utf")

    def encode(self, content: str) -> bytes:
        """An old encoding may lack the target language's letters, so it gives way to UTF-8."""
        return self.mark + content.encode(self.encoding if self.is_unicode else "utf-8")

    def encode_markup(self, content: str) -> bytes:
        """HTML and XML keep their encoding, and write the characters that it lacks as numbers."""
        return self.mark + content.encode(self.encoding, "xmlcharrefreplace")


@dataclass(frozen=True)
class File:
    name: str
    """Its suffix gives the format, and messages start with it."""
    data: bytes
    encoding: str | None = None
    """For a text file that states none, and is not UTF-8."""
    max_bytes: int = MAX_BYTES
    """The most that it may hold once it is unpacked."""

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
        """A byte order mark decides, then the encoding that the file declares, then the user's."""
        mark = next(filter(self.data.startswith, _BYTE_ORDER_MARKS), b"")
        name = _BYTE_ORDER_MARKS.get(mark) or declared or self.encoding or "UTF-8"
        data = self.data[len(mark) :]
        try:
            content = data.decode(name)
        except LookupError:
            raise UserError(
                f"{self.name} declares the unknown encoding {name}. Correct it."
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
