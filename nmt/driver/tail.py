"""Reading what jobs add to their journals during a run."""

from pathlib import Path

from nmt.tracking.journal import Journal, Record


class JournalTail:
    """Follows a journal like `tail -F`: from its end, or from its start once it is replaced."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._inode, self._offset = self._stat()

    def read_new(self) -> list[Record]:
        """The records since the last call."""
        inode, size = self._stat()
        if inode != self._inode:
            self._inode, self._offset = inode, 0
        if size == self._offset:
            return []
        records, self._offset = Journal(self._path).read_from(self._offset)
        return records

    def _stat(self) -> tuple[int | None, int]:
        try:
            found = self._path.stat()
        except FileNotFoundError:
            return None, 0
        return found.st_ino, found.st_size
