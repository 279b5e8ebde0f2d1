"""Pairing documents with their translations by name."""

import glob
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from nmt.settings.locations import Location, is_url, wildcard_parts

DOCUMENT_SUFFIXES = (
    *("po", "pot", "xlf", "xliff", "sdlxliff", "mqxliff", "mxliff", "srt", "vtt"),
    *("html", "htm", "xhtml", "md", "markdown", "mdx", "docx", "txt", "text"),
)
_SUFFIX = re.compile(rf"\.({'|'.join(DOCUMENT_SUFFIXES)})(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_OTHER_DOCUMENT = re.compile(r"\.(pdf|docm?|odt|rtf|pptx?|odp|epub|idml|rst|adoc|tex|dita)$", re.I)

Matches = Callable[[list[str]], list[Location]]
"""Expands globs, as `Data.matches` does."""


@dataclass
class Pairing:
    """The result of matching source documents with their translations."""

    pairs: dict[str, list[Location]] = field(default_factory=dict)
    """Each document and its translation, by their name."""
    lone: list[Location] = field(default_factory=list)
    """The documents that have no counterpart."""
    unreadable: list[Location] = field(default_factory=list)
    """The documents in a format that cannot be aligned, such as PDF."""


def documents_at(written: str, root: Path, matches: Matches) -> list[tuple[str, Location]]:
    """List the documents in a file, a folder or a glob, as pairs of (name, location).

    The name is what documents are paired by. It is the text that the wildcards matched, or the path
    within the folder, without the format's suffix. A single file has an empty name.
    """
    pattern = _pattern(written, root)
    found, is_folder = matches([pattern]), pattern != written
    if found == [Location.parse(pattern, root)]:
        return [("", Location(written) if is_folder else found[0])]

    def name_of(file: Location) -> str:
        if is_folder:
            return str(PurePath(file.file).relative_to(Path(written).expanduser()))
        return "/".join(filter(None, wildcard_parts(pattern, str(file)) or [str(file)]))

    # Word leaves a file such as ~$report.docx beside each one that is open.
    files = [f for f in found if _SUFFIX.search(str(f)) and "/~$" not in f"/{f}"]
    # macOS writes the accents of a file's name as separate characters.
    return [(unicodedata.normalize("NFC", _SUFFIX.sub("", name_of(f))), f) for f in files]


def pair_documents(sources: list[str], targets: list[str], root: Path, matches: Matches) -> Pairing:
    """Pair the entries of the two lists in order, and the documents within each by name."""
    if len(sources) != len(targets):
        raise ValueError(
            f"has {len(sources)} entries in `source` and {len(targets)} in `target`, which are "
            "paired in order. For documents that are paired by name, give a folder or a glob"
        )
    found = Pairing()
    for number, written in enumerate(zip(sources, targets, strict=True), 1):
        ours, theirs = (_by_name(one, documents_at(one, root, matches)) for one in written)
        if ("" in ours) != ("" in theirs):
            raise ValueError(
                f"one of {' and '.join(written)} is a single file, and the other is not. Give two "
                "files, or a folder or a glob on each side"
            )
        if not (shared := sorted(ours.keys() & theirs.keys())):
            raise ValueError(
                "no document has a counterpart of the same name. For example, "
                f"{min(map(str, ours.values()))} and {min(map(str, theirs.values()))} do not pair "
                "up. Use globs whose wildcards match only the part that both names share, as in "
                "`*.en.md` and `*.de.md`"
            )
        for name in shared:
            label = name or _SUFFIX.sub("", PurePath(str(ours[name])).name)
            label = f"{number}/{label}" if len(sources) > 1 else label
            found.pairs[label] = [ours[name], theirs[name]]
        found.lone += [*ours.values(), *theirs.values()]
        every = matches([_pattern(one, root) for one in written])
        found.unreadable += (file for file in every if _OTHER_DOCUMENT.search(str(file)))
    paired = {file for pair in found.pairs.values() for file in pair}
    found.lone = [file for file in found.lone if file not in paired]
    return found


def _pattern(written: str, root: Path) -> str:
    is_folder = (root / Path(written).expanduser()).is_dir()
    return f"{glob.escape(written)}/**/*" if is_folder else written


def _by_name(written: str, documents: list[tuple[str, Location]]) -> dict[str, Location]:
    named: dict[str, Location] = {}
    for name, file in documents:
        if named.setdefault(name, file) != file:
            raise ValueError(
                f"{named[name]} and {file} have the same name, so it is unclear which to align. "
                "Give a glob with one suffix"
            )
    suffixes = ", ".join(DOCUMENT_SUFFIXES)
    if "" in named and not (is_url(written) or _SUFFIX.search(written)):
        raise ValueError(
            f"{written} is in no format that nmt can align. Give it the suffix of its format, or "
            f"save it as one of these: {suffixes}"
        )
    if not named:
        raise ValueError(f"{written} has no document with one of the suffixes {suffixes}")
    return named
