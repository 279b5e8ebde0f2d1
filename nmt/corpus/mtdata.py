"""Public corpora by name, from the index of the library mtdata.

Only the index is used. nmt downloads and reads the files itself, so that downloads resume and are
checked, and so that all corpora pass through the same readers.
"""

import difflib
import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from nmt.direction import Direction
from nmt.errors import UserError, listing
from nmt.extras import check_installed
from nmt.languages import language_of
from nmt.settings.corpora import Reading
from nmt.settings.corpus_ids import languages_in, order_in
from nmt.storage import replacing

# Maps a substring of mtdata's format name to the reading settings that match mtdata's behaviour.
_FORMATS: dict[str, dict[str, Any]] = {
    "tsv": {"format": "tsv", "quoted": False},
    "csvwithheader": {"format": "csv", "header": True, "delimiter": ","},
    "xlsx": {"format": "xlsx", "header": True},
    "txt": {"format": "text"},
    "tmx": {"format": "tmx"},
    "sgm": {"format": "sgml"},
    "wmt21xml": {"format": "wmt"},
}
# Corpora with this prefix are not offered, because they have `__NULL__` in place of missing text.
# OPUS has clean copies of them.
_WITH_GAPS = "Neulab-"
_LINE_START = '{"did": "'

log = logging.getLogger(__name__)


class RemoteFile(NamedTuple):
    url: str
    name: str
    """The name from which the format is detected: the URL, or else the corpus ID with a suffix."""
    member: str | None


@dataclass(frozen=True)
class PublicCorpus:
    """A parallel corpus in mtdata's index. Files and columns are in its ID's language order."""

    id: str
    files: list[RemoteFile]
    kind: str | None
    """A key of `_FORMATS`, or None if nmt has no reader for the format."""
    columns: list[int]
    """The 0-based table columns of the two languages. If each language has its own file, there is
    one column, which is read from both files."""

    @classmethod
    def of(cls, entry: dict[str, Any]) -> "PublicCorpus":
        """Build a corpus from a parsed line of the index."""
        name, url, suffix = entry["did"], entry["url"], entry["ext"]
        if members := entry.get("in_paths"):
            archive = url if url.endswith(f".{suffix}") else f"{name}.{suffix}"
            files = [RemoteFile(url, archive, member) for member in members]
        else:
            files = [RemoteFile(u, u, None) for u in ([url] if isinstance(url, str) else url)]
        kind = next((kind for kind in _FORMATS if kind in entry.get("in_ext", suffix)), None)
        return cls(name, files, kind, entry.get("cols", [0, 1]))

    @property
    def urls(self) -> list[str]:
        return list(dict.fromkeys(file.url for file in self.files))

    @property
    def is_readable(self) -> bool:
        """False for Hugging Face's data sets and the few others that need mtdata's own code."""
        is_whole = len(self.files) == 2 or not self._has_file_per_side
        return bool(self.kind) and is_whole and not self.id.startswith(_WITH_GAPS)

    def parts(self, direction: Direction) -> list[list[RemoteFile]]:
        """The files as `CorpusReader.parts`. A part is one file, or a source and a target file."""
        if self._has_file_per_side:
            return [[self.files[side] for side in self._order(direction)]]
        return [[file] for file in self.files]

    def reading(self, direction: Direction, given: Reading) -> Reading:
        """How to read the files. The settings that the user has `given` take precedence."""
        how, own = dict(_FORMATS[str(self.kind)]), given.model_dump(exclude_defaults=True)
        if how["format"] in ("tsv", "csv", "xlsx"):
            source, target = ((self.columns * 2)[side] + 1 for side in self._order(direction))
            own["columns"] = {"source": source, "target": target} | own.get("columns", {})
        if how["format"] in ("tsv", "csv") and not self._has_file_per_side:
            how["skip_bad_rows"] = True  # since the user cannot fix a downloaded file
        return Reading(**how | own)

    @property
    def _has_file_per_side(self) -> bool:
        return self.kind in ("txt", "sgm") or len(self.columns) == 1

    def _order(self, direction: Direction) -> tuple[int, int]:
        order = order_in(self.id, direction)
        assert order, "the settings give a corpus only to the directions that it fits"
        return order


@cache
def find(name: str) -> PublicCorpus:
    """Look up a corpus by ID. Its languages may be in either order, and short, as in `en-de`."""
    start, wanted = name.rsplit("-", 2)[0].casefold() + "-", _languages(name)
    found = {
        other: line
        for other, line in _index()
        if other.casefold().startswith(start) and _languages(other) == wanted
    }
    one, other = languages_in(name)
    direction = Direction(one, other)
    if not found:
        close = difflib.get_close_matches(name, [c.id for c in corpora_for(direction)], 3)
        raise UserError(
            f"mtdata's index has no corpus {name}. "
            + (f"The closest are {listing(close)}. " if close else "")
            + f"`nmt corpora --source {direction.source} --target {direction.target}` lists all "
            "corpora for this language pair."
        )
    exact = [line for other, line in found.items() if other.casefold() == name.casefold()]
    # WMT's en-de and de-en test sets, for example, are different texts
    if not exact and len(found) > 1:
        raise UserError(f"{name} matches several corpora: {listing(found)}. Use one of those IDs.")
    corpus = PublicCorpus.of(json.loads((exact or [*found.values()])[0]))
    if not corpus.is_readable:
        raise UserError(
            f"{corpus.id} is in a format that only mtdata itself reads. Fetch it with `mtdata "
            "get`, and give its files as `source` and `target`."
        )
    return corpus


def corpora_for(direction: Direction) -> list[PublicCorpus]:
    """The readable corpora for this language pair, sorted by ID."""
    lines = (line for name, line in _index() if order_in(name, direction))
    corpora = (PublicCorpus.of(json.loads(line)) for line in lines)
    return sorted((c for c in corpora if c.is_readable), key=lambda c: c.id.casefold())


def index_file() -> Path:
    """The index as JSON Lines, in mtdata's cache folder. Each version of mtdata has its own."""
    check_installed("mtdata", "A corpus by name")
    version = metadata.version("mtdata")
    return Path(os.environ.get("MTDATA", "~/.mtdata")).expanduser() / f"nmt.index.{version}.jsonl"


def _languages(name: str) -> set[object]:
    return {language_of(code) or code for code in languages_in(name)}


def _index() -> Iterator[tuple[str, str]]:
    """Yield each parallel corpus's ID and JSON line. Parsing every line would take seconds."""
    if not (file := index_file()).exists():
        _write_index(file)
    with file.open(encoding="utf-8") as lines:
        for line in lines:
            name = line[len(_LINE_START) : line.find('"', len(_LINE_START))]
            if name.count("-") == 4:
                yield name, line


def _write_index(file: Path) -> None:
    """Have mtdata build its index, which needs no network.

    mtdata runs in a subprocess and a temporary folder, because importing it configures logging and
    executes every `mtdata*.py` in the current folder.
    """
    log.warning("Building mtdata's index in %s. This takes a minute, once.", file.parent)
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(
            [sys.executable, "-c", "import mtdata.index"],
            cwd=scratch,
            env=os.environ | {"MTDATA": scratch},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise UserError(f"mtdata cannot build its index ({cause}). Reinstall mtdata.")
        try:
            with replacing(file) as draft:
                shutil.copyfile(next(Path(scratch).glob("*.jsonl")), draft)
        except OSError as error:
            raise UserError(
                f"Cannot write {file}: {error.strerror}. Set the environment variable MTDATA to a "
                "folder that you can write to."
            ) from None
