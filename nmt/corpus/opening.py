"""Opening a user's file as a byte stream, decompressing it or extracting it from an archive."""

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

# The limit against decompression bombs: a file may expand to FREE_BYTES plus MAX_EXPANSION times
# its size. Text compresses about 5-fold, and the most repetitive XML about 50-fold.
MAX_EXPANSION, FREE_BYTES = 200, 16 << 20
BLOCK_BYTES = 1 << 18

COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
_IWSLT = re.compile(r"train\.tags\.[a-z_-]+\.[a-z_-]+")  # train.tags.de-en.de
_FORMATS = {
    **{suffix: suffix for suffix in ("tsv", "csv", "xlsx", "jsonl", "parquet", "tmx", "po", "xml")},
    **dict.fromkeys(("xliff", "xlf", "sdlxliff", "mqxliff", "mxliff"), "xliff"),
    # the reader tells the user to convert .xls and .ods
    **dict.fromkeys(("xlsm", "xls", "ods"), "xlsx"),
    **dict.fromkeys(("json", "ndjson"), "jsonl"),
    **dict.fromkeys(("sgm", "sgml"), "sgml"),
    "tab": "tsv",
    "pot": "po",
}


@dataclass(frozen=True)
class Source:
    """An input file, or one member of an archive. Despite its name, it may hold any side."""

    path: Path
    origin: str
    """The path or URL as the user wrote it. Messages show it, and its suffix gives the format."""
    member: str | None = None
    """The name of a file inside the archive at `path`, or a glob that matches one."""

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
        """The lower-case suffix without its dot, ignoring compression: `tsv` for `a.TSV.gz`."""
        return self._plain_name.suffix[1:]

    @property
    def is_named_as_archive(self) -> bool:
        return not self.member and bool(re.search(f"{ARCHIVE}$", self._name))

    def with_member(self, may_be_plain: bool = False) -> "Source":
        """Resolve an archive to its only file, or a glob inside an archive to its only match.

        If `may_be_plain`, a file that is named like an archive but is not one is returned
        unchanged. That always applies to `.tar`, which is also the language code of Rarámuri.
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
            with self._reporting_damage():
                packed = file = stack.enter_context(self._file())
                if self.member:
                    members = self._members(file)  # it holds the archive open
                    packed = self._find_member(members)
                stream = stack.enter_context(_decompressed(packed, self.member or self._name))
            yield io.BufferedReader(_CheckedStream(self, stream, file), BLOCK_BYTES)

    @contextmanager
    def as_file(self, suffix: str = "") -> Iterator[Path]:
        """Decompress to a temporary file, for formats that need random access."""
        with self.open() as stream, tempfile.NamedTemporaryFile(suffix=suffix) as copy:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            yield Path(copy.name)

    def check_expansion(self, packed: int, unpacked: int) -> None:
        """Raise if `packed` bytes expand to so many that the file may be a decompression bomb."""
        if unpacked > FREE_BYTES + MAX_EXPANSION * packed:
            raise UserError(
                f"{self} expands more than {MAX_EXPANSION}-fold when decompressed, far more than "
                "real text does. If you trust the file, unpack it, or save it as plain text."
            )

    @property
    def _name(self) -> str:
        return (re.split("[?#]", self.origin)[0] if is_url(self.origin) else self.origin).lower()

    @property
    def _plain_name(self) -> PurePosixPath:
        return PurePosixPath(COMPRESSION.sub("", (self.member or self._name).lower()))

    def _member_names(self) -> list[str]:
        with self._reporting_damage(), self._file() as file:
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
                raise UserError(f"{self.origin} is not a file. Give the path of a regular file.")
            return self.path.open("rb")
        except OSError as error:
            raise UserError(f"Cannot read {self.origin}: {error.strerror}.") from None

    def _members(self, file: IO[bytes]) -> Iterator[tuple[str, Any]]:
        """Yield each member's name and a function that opens it. macOS metadata is skipped."""
        if self._name.endswith(".zip"):
            folder = zipfile.ZipFile(file)
            entries: Iterator[tuple[str, Any]] = (
                (info.filename, lambda info=info: folder.open(info))
                for info in folder.infolist()
                if not info.is_dir()
            )
        else:
            stream = io.BufferedReader(_CheckedStream(self, _decompressed(file, self._name), file))
            archive = tarfile.open(fileobj=stream, mode="r|")  # noqa: SIM115
            entries = ((i.name, lambda i=i: archive.extractfile(i)) for i in archive if i.isfile())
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
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # each decompressor has errors of its own, with no common base
            raise UserError(
                f"{self} is cut short or damaged ({error}). Fetch or compress it again."
            ) from None


def _decompressed(file: IO[bytes], name: str) -> Any:
    """Decompress a stream, detecting the compression by the suffix or else by the first bytes."""
    suffix: Any = COMPRESSION.search(name.lower())
    return xopen(
        io.BufferedReader(_AnonymousStream(file)), "rb", threads=0, format=suffix and suffix[1]
    )


class _AnonymousStream(io.RawIOBase):
    """Hides a stream's name and length, which xopen might take from the enclosing archive."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._stream.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)


class _CheckedStream(_AnonymousStream):
    """Reports a decompression error with the file's name, and enforces the expansion limit."""

    def __init__(self, source: Source, stream: IO[bytes], packed: IO[bytes]) -> None:
        super().__init__(stream)
        self._source, self._packed, self._size = source, packed, 0
        self._start = packed.tell()

    def readinto(self, buffer: Any) -> int:
        with self._source._reporting_damage():
            count = super().readinto(buffer)
        self._size += count
        self._source.check_expansion(abs(self._packed.tell() - self._start), self._size)
        return count
