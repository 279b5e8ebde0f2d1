"""Reading a translator's aids from users' files: a glossary, and a translation memory."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike, fspath

from nmt.corpus import tbx
from nmt.corpus.formats.units import Request, UnconfirmedError
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader
from nmt.errors import UserError

log = logging.getLogger(__name__)

_LIST = re.compile(r";\s|\|")
_ADVICE = re.compile(r"(?<=\.) [A-Z][^.`]*`[a-z_]+`")

File = str | PathLike[str]
Pairs = File | Mapping[str, str] | Iterable[tuple[str, str] | File]
"""One or several files, or else source texts with their translations."""


def pairs_in(given: Pairs, name: str, languages: tuple[str, str]) -> Iterator[tuple[str, str]]:
    """The pairs of the argument `name`, which is `glossary` or `memory`."""
    read = read_glossary if name == "glossary" else _read_memory
    items: Iterable[object] = [given]
    if isinstance(given, Iterable) and not isinstance(given, str):
        items = given.items() if isinstance(given, Mapping) else given
    for item in items:
        match item:
            case str() | PathLike():
                yield from read(Source.at(fspath(item)), languages)
            case (str(source), str(target)):
                yield source, target
            case _:
                raise UserError(
                    f"`{name}` has {item!r:.60}. Give files, or pairs of source and translation."
                )


def read_glossary(file: Source, languages: tuple[str, str]) -> Iterator[tuple[str, str]]:
    """The terms of a file, each with a translation. A cell may list several, as in `Akte; Datei`."""
    request = Request(*languages, keep_codes=True, is_glossary=True)
    for term, cell in _read(file, languages, request):
        translations = [cell] if _LIST.search(term) else _LIST.split(cell)
        yield from ((term, text.strip()) for text in translations if text.strip())
    if count := request.report.skipped["untranslated"]:
        log.warning(
            "%s: terms without a translation are left out, %d in all. To keep a term as it is, "
            "give it as its own translation.",
            file,
            count,
        )


def _read_memory(file: Source, languages: tuple[str, str]) -> Iterator[tuple[str, str]]:
    return _read(file, languages, Request(*languages, keep_codes=True))


def _read(file: Source, languages: tuple[str, str], request: Request) -> Iterator[tuple[str, str]]:
    """The pairs of a file in TBX, or in any format of corpora."""
    if tbx.is_tbx(file):
        pairs = tbx.read(file, *languages)
    else:
        units = CorpusReader([[file]], request)
        pairs = ((unit.source, text) for unit in units for text in unit.targets if text)
    both = " and ".join(languages)
    try:
        if not (first := next(pairs, None)):
            raise UserError(f"Nothing in {file} has text in both {both}.")
        yield first
        yield from pairs
    except UserError as error:
        # A reader's advice is to change a setting of a corpus, which a glossary or memory lacks.
        if not (advice := _ADVICE.search(str(error))):
            raise
        instead = f"Save it as a table in UTF-8, with one column for each of the headings {both}."
        if isinstance(error, UnconfirmedError):
            instead = "Confirm those that are right."
        raise UserError(f"{str(error)[: advice.start()]} {instead}") from None
