"""A user's file, known by its content."""

import hashlib
from pathlib import Path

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
    sha256: str

    def verify(self) -> None:
        """Refuse to store new content under the key of the old."""
        if sha256_of(self.path) != self.sha256:
            raise UserError(f"{self.origin} changed after the run started. Run it again.")
