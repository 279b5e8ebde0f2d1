"""How a configuration names a file: a path, a glob or a URL, perhaps into an archive."""

import glob
import re
from dataclasses import dataclass
from pathlib import Path

ARCHIVE = r"\.(?:zip|tar|tgz|tbz2|txz|tar\.(?:gz|bz2|xz|zst))"
_INTO_ARCHIVE = re.compile(f"({ARCHIVE})/(?=.)", re.IGNORECASE)


def is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


@dataclass(frozen=True)
class Location:
    """A file, or a member of an archive."""

    file: str
    """A path or a URL."""
    member: str | None = None

    @classmethod
    def parse(cls, written: str, root: Path = Path()) -> "Location":
        """Split a path into an archive and a member, if it leads into an archive.

        `dev.tgz/dev/a.en` is the member `dev/a.en` of `dev.tgz`, unless `dev.tgz` is a folder.
        """
        for found in _INTO_ARCHIVE.finditer(written):
            file = written[: found.end(1)]
            host_only = is_url(file) and file.count("/") == 2  # .zip is a domain too
            if not host_only and not (root / Path(file).expanduser()).is_dir():
                return cls(file, written[found.end() :])
        return cls(written)

    def __str__(self) -> str:
        return f"{self.file}/{self.member}" if self.member else self.file


def expand(pattern: str, root: Path) -> list[str]:
    """The files that a glob matches, sorted. If a file has the pattern as its literal name, or
    nothing matches, the pattern itself is returned."""
    if is_url(pattern) or not glob.has_magic(pattern):
        return [pattern]
    path = Path(pattern).expanduser()
    if (root / path).exists():
        return [pattern]
    matches = glob.glob(str(path), root_dir=root, recursive=True)  # noqa: PTH207
    return sorted(match for match in matches if (root / match).is_file()) or [pattern]


def wildcard_parts(pattern: str, match: str) -> tuple[str, ...] | None:
    """The text that each wildcard of `pattern` matched in the file name `match`."""
    literals = re.split(r"\*+/?(?<=\*\*/)|\*+|\?|\[.+?\]", str(Path(pattern).expanduser()))
    found = re.fullmatch("(.*)".join(map(re.escape, literals)), match)
    return found.groups() if found else None


def check_counterparts(*globs: tuple[str, list[str]]) -> None:
    """Raise `ValueError` unless each file of one glob has a counterpart in the others.

    Files are counterparts if the wildcards matched the same text in both, as with `a.en` for `*.en`
    and `a.de` for `*.de`. Each glob is given as its pattern and its matches.
    """
    first, *others = (
        {wildcard_parts(pattern, match): match for match in matches} for pattern, matches in globs
    )
    for other in others:
        if len(first) > 1 and (lone := first.keys() ^ other.keys()):
            example = min((first | other)[key] for key in lone)
            raise ValueError(
                f"{example} has no counterpart in the other language. Add that file, or list the "
                "files in place of the globs"
            )
