"""Content hashes of users' files, remembered so that an unchanged corpus is read only once."""

from pathlib import Path

from nmt.corpus.files import sha256_of
from nmt.storage import read_json, write_json

FORMAT = 1


class Digests:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._known = read_json(cache, FORMAT)["files"] if cache.exists() else {}

    def __call__(self, path: Path) -> str:
        stat = path.stat()
        # The ctime shows an edit even when the mtime has been put back.
        state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
        entry = self._known.get(str(path))
        if not entry or entry["state"] != state:
            entry = self._known[str(path)] = {"state": state, "sha256": sha256_of(path)}
            write_json(self._cache, {"files": self._known}, FORMAT)
        return entry["sha256"]
