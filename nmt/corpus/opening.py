"""The bytes of a user's file, through its compression and its archive."""

import fnmatch
import io
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from xopen import xopen

from nmt.errors import UserError, listing
from nmt.settings.locations import ARCHIVE, Location, is_url

# Text shrinks about 5-fold, and the most repetitive XML about 50-fold.
MAX_EXPANSION, FREE_BYTES = 200, 16 << 20
BLOCK_BYTES = 1 << 18

_COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$")
_IWSLT = re.compile(r"train\.tags\.[a-z_-]+\.[a-z_-]+")  # train.tags.de-en.de
_FORMATS = {
    **{suffix: suffix for suffix in ("tsv", "csv", "xlsx", "jsonl", "parquet", "tmx", "po", "xml")},
    **dict.fromkeys(("xliff", "xlf", "sdlxliff", "mqxliff", "mxliff"), "xliff"),
    **dict.fromkeys(("xlsm", "xls", "ods"), "xlsx"),  # whose reader says how to save the last two
    **dict.fromkeys(("json", "ndjson"), "jsonl"),
    **dict.fromkeys(("sgm", "sgml"), "sgml"),
    "tab": "tsv",
    "pot": "po",
}


@dataclass(frozen=True)
class Source:
    path: Path
    origin: str
    """The path or URL by which the user knows it, whose suffix gives the format."""
    member: str | None = None

    @classmethod
    def at(cls, written: str | Path) -> "Source":
        location = Location.parse(str(written))
        return cls(Path(location.file), location.file, location.member)

    def __str__(self) -> str:
        return str(Location(self.origin, self.member))

    @property
    def implied_format(self) -> str | None:
        is_iwslt = _IWSLT.fullmatch(self._plain_name.name)
        return _FORMATS.get(self.suffix, "iwslt" if is_iwslt else None)

    @property
    def suffix(self) -> str:
        """In lower case, without its dot, and without that of a compression."""
        return self._plain_name.suffix[1:]

    @property
    def is_named_as_archive(self) -> bool:
        return not self.member and bool(re.search(f"{ARCHIVE}$", self._name))

    def with_member(self, may_be_plain: bool = False) -> "Source":
        """An archive stands for its only file, and a glob in an archive for its only match.

        A file that is only named like an archive stands for itself, if it `may_be_plain`. That
        always holds for `.tar`, which is also the code of the language Rarámuri.
        """
        if self.member and "*" in self.member:
            return self._with_only_match(self.member)
        if not self.is_named_as_archive:
            return self
        if (may_be_plain or self.suffix == "tar") and not self._starts_as_archive():
            return self
        if len(names := self._member_names()) != 1:
            raise UserError(
                f"{self} holds {len(names)} files: {listing(names)}. Name one, as in "
                f"{self}/{max(names, default='corpus.tmx')}."
            )
        return replace(self, member=names[0])

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        with ExitStack() as stack:
            with self._failing_clearly():
                packed = file = stack.enter_context(self._file())
                if self.member:
                    members = self._members(file)  # it holds the archive open
                    packed = self._find_member(members)
                stream = stack.enter_context(_decompressed(packed, self.member or self._name))
            yield io.BufferedReader(_Guarded(self, stream, file), BLOCK_BYTES)

    @contextmanager
    def as_file(self, suffix: str = "") -> Iterator[Path]:
        """A plain copy on disk, for the formats that are not read from start to end."""
        with self.open() as stream, tempfile.NamedTemporaryFile(suffix=suffix) as copy:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            yield Path(copy.name)

    def check_expansion(self, packed: int, unpacked: int) -> None:
        if unpacked > FREE_BYTES + MAX_EXPANSION * packed:
            raise UserError(
                f"{self} expands more than {MAX_EXPANSION}-fold, which no real corpus does. "
                "If you trust it, unpack it, or save it as plain text."
            )

    @property
    def _name(self) -> str:
        return (re.split("[?#]", self.origin)[0] if is_url(self.origin) else self.origin).lower()

    @property
    def _plain_name(self) -> PurePosixPath:
        return PurePosixPath(_COMPRESSION.sub("", (self.member or self._name).lower()))

    def _member_names(self) -> list[str]:
        with self._failing_clearly(), self._file() as file:
            return [name for name, _ in self._members(file)]

    def _with_only_match(self, pattern: str) -> "Source":
        names = self._member_names()
        matches = [pattern] if pattern in names else fnmatch.filter(names, pattern)
        if len(matches) != 1:
            raise UserError(
                f"{self} must match one file, but matches {len(matches)}. The archive holds: "
                f"{listing(matches or names)}."
            )
        return replace(self, member=matches[0])

    def _starts_as_archive(self) -> bool:
        with self.open() as stream:
            start = stream.read(tarfile.BLOCKSIZE)
        with suppress(tarfile.HeaderError):
            return bool(tarfile.TarInfo.frombuf(start, "utf-8", "replace"))
        return start.startswith(b"PK\3\4") or start[257:262] == b"ustar"

    def _file(self) -> IO[bytes]:
        try:
            if self.path.exists() and not self.path.is_file():
                raise UserError(f"{self.origin} is not a file. Give the path of one.")
            return self.path.open("rb")
        except OSError as error:
            raise UserError(f"Cannot read {self.origin}: {error.strerror}.") from None

    def _members(self, file: IO[bytes]) -> Iterator[tuple[str, Any]]:
        """Each file's name, and a function that opens it. What macOS adds is left out."""
        if self._name.endswith(".zip"):
            folder = zipfile.ZipFile(file)
            entries: Iterator[tuple[str, Any]] = (
                (info.filename, lambda info=info: folder.open(info))
                for info in folder.infolist()
                if not info.is_dir()
            )
        else:
            stream = io.BufferedReader(_Guarded(self, _decompressed(file, self._name), file))
            tape = tarfile.open(fileobj=stream, mode="r|")  # noqa: SIM115
            entries = ((i.name, lambda i=i: tape.extractfile(i)) for i in tape if i.isfile())
        for name, opener in entries:
            if not PurePosixPath(name).name.startswith(("._", ".DS_Store")):
                yield name.removeprefix("./"), opener

    def _find_member(self, members: Iterator[tuple[str, Any]]) -> IO[bytes]:
        others = []
        for name, opener in members:
            if name == str(self.member).removeprefix("./"):
                return opener()
            others.append(name)
        raise UserError(f"{self.origin} has no {self.member}. It holds: {listing(others)}.")

    @contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # each decompressor has errors of its own, with no common base
            raise UserError(
                f"{self} is cut short or damaged ({error}). Fetch or compress it again."
            ) from None


def _decompressed(file: IO[bytes], name: str) -> Any:
    """By the suffix, or else by the first bytes."""
    suffix: Any = _COMPRESSION.search(name.lower())
    return xopen(io.BufferedReader(_Unnamed(file)), "rb", threads=0, format=suffix and suffix[1])


class _Unnamed(io.RawIOBase):
    """Hides a member's archive, whose name and length xopen would take for the member's."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._stream.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)


class _Guarded(_Unnamed):
    """Names the file when it turns out to be damaged, and stops one that expands without end."""

    def __init__(self, source: Source, stream: IO[bytes], packed: IO[bytes]) -> None:
        super().__init__(stream)
        self._source, self._packed, self._size = source, packed, 0
        self._start = packed.tell()

    def readinto(self, buffer: Any) -> int:
        with self._source._failing_clearly():
            count = super().readinto(buffer)
        self._size += count
        self._source.check_expansion(abs(self._packed.tell() - self._start), self._size)
        return count
