"""A user's file as a job's input. The job's cache key has the file's hash, and not its path."""

import hashlib
from pathlib import Path
from typing import Any

from nmt.corpus.opening import Source
from nmt.errors import UserError
from nmt.settings.section import Section


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class InputFile(Section):
    operational = frozenset({"path", "origin"})

    path: Path
    origin: str
    """The path or URL as the user wrote it, for messages."""
    sha256: str | None = None
    """None for a file of a public corpus from mtdata's index, which is verified on download."""
    member: str | None = None
    """The name of a file inside the archive at `path`, if that is an archive."""

    @property
    def source(self) -> Source:
        return Source(self.path, self.origin, self.member)

    def effective(self) -> dict[str, Any]:
        # The file name affects the result only through the format that its suffix implies.
        return super().effective() | {"format": self.source.implied_format}

    def verify(self) -> None:
        """Raise if the file has changed since planning, when its hash went into the cache key."""
        if self.sha256 and sha256_of(self.path) != self.sha256:
            raise UserError(
                f"{self.origin} changed after the run started. Run the same command again."
            )
