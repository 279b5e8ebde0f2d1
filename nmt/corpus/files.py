"""A user's file, known by its content."""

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
    """The path or URL by which the user knows it."""
    sha256: str | None = None
    """None for a file of a corpus by name, which its download has checked."""
    member: str | None = None

    @property
    def source(self) -> Source:
        return Source(self.path, self.origin, self.member)

    def effective(self) -> dict[str, Any]:
        # Of the name, only the format that it implies bears on what is read.
        return super().effective() | {"format": self.source.implied_format}

    def verify(self) -> None:
        """Refuse to store new content under the key of the old."""
        if self.sha256 and sha256_of(self.path) != self.sha256:
            raise UserError(f"{self.origin} changed after the run started. Run it again.")
