"""SHA-256 hashes of users' files, cached so that an unchanged corpus is read only once."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from nmt.corpus.files import sha256_of
from nmt.errors import UserError
from nmt.storage import read_json, write_json

FORMAT = 1


class Digests:
    """A callable that returns a file's SHA-256. Leaving its `with` block saves the cache.

    The cache only saves time, so an unreadable cache counts as empty, and a failed write is
    ignored.
    """

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._known: dict[str, Any] = {}
        self._is_dirty = False
        with suppress(OSError, UserError, KeyError):
            self._known = read_json(cache, FORMAT)["files"]

    def __call__(self, path: Path) -> str:
        stat = path.stat()
        # The ctime shows an edit even when the mtime has been put back.
        state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
        entry = self._known.get(str(path))
        if not entry or entry["state"] != state:
            entry = self._known[str(path)] = {"state": state, "sha256": sha256_of(path)}
            self._is_dirty = True
        return entry["sha256"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._is_dirty:
            with suppress(OSError):
                write_json(self._cache, {"files": self._known}, FORMAT)
