"""Reading a translator's aids from users' files: a glossary, and a translation memory."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike, fspath

from nmt.corpus import tbx
from nmt.corpus.formats.units import Request
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader
from nmt.errors import UserError

File = str | PathLike[str]
Pairs = File | Mapping[str, str] | Iterable[tuple[str, str] | File]
"""One or several files, or else source texts with their translations."""


def pairs_in(given: Pairs, name: str, languages: tuple[str, str]) -> Iterator[tuple[str, str]]:
    """The pairs of the argument `name`."""
    items: Iterable[object] = [given]
    if isinstance(given, Iterable) and not isinstance(given, str):
        items = given.items() if isinstance(given, Mapping) else given
    for item in items:
        match item:
            case str() | PathLike():
                yield from read_pairs(Source.at(fspath(item)), languages)
            case (str(source), str(target)):
                yield source, target
            case _:
                raise UserError(
                    f"`{name}` has {item!r:.60}. Give files, or pairs of source and translation."
                )


def read_pairs(file: Source, languages: tuple[str, str]) -> Iterator[tuple[str, str]]:
    """The pairs of a file in TBX, or in any format of corpora."""
    if tbx.is_tbx(file):
        pairs = tbx.read(file, *languages)
    else:
        units = CorpusReader([[file]], Request(*languages, keep_codes=True))
        pairs = ((unit.source, text) for unit in units for text in unit.targets if text)
    if not (first := next(pairs, None)):
        raise UserError(f"Nothing in {file} has text in both {languages[0]} and {languages[1]}.")
    yield first
    yield from pairs
