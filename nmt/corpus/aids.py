"""Reading a translator's aids from users' files: a glossary, and a translation memory."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike, fspath

from nmt.corpus import tbx
from nmt.corpus.formats.units import Request, UnconfirmedError
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader
from nmt.errors import ReadingError, UserError

log = logging.getLogger(__name__)

_ALTERNATIVE_SEPARATOR = re.compile(r";\s|\|")

File = str | PathLike[str]
Pairs = File | Mapping[str, str] | Iterable[tuple[str, str] | File]
"""A glossary or a translation memory: one or more files, or (source, translation) pairs."""


def pairs_in(given: Pairs, name: str, languages: tuple[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the (source, translation) pairs of a glossary or a translation memory.

    Files in `given` are read. `name` is "glossary" or "memory", and selects how they are parsed.
    """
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
                    f"`{name}` contains {item!r:.60}, which is neither a path nor a pair of "
                    "strings. Give files, or pairs of source text and translation."
                )


def read_glossary(file: Source, languages: tuple[str, str]) -> Iterator[tuple[str, str]]:
    """Yield a term once for each of its translations. A cell may list several: `Akte; Datei`."""
    request = Request(*languages, keep_codes=True, is_glossary=True)
    for term, cell in _read(file, languages, request):
        is_list = not _ALTERNATIVE_SEPARATOR.search(term)
        translations = _ALTERNATIVE_SEPARATOR.split(cell) if is_list else [cell]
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
    """Yield the pairs of a TBX file, or of a file in any corpus format."""
    if tbx.is_tbx(file):
        pairs = tbx.read(file, *languages)
    else:
        units = CorpusReader([[file]], request)
        pairs = ((unit.source, text) for unit in units for text in unit.targets if text)
    both = " and ".join(languages)
    as_table = f"Save it as a table in UTF-8, with two columns headed {both}."
    try:
        if not (first := next(pairs, None)):
            raise UserError(f"Nothing in {file} has text in both {both}. {as_table}")
        yield first
        yield from pairs
    # Replace the readers' advice, which names corpus settings that a glossary or a memory lacks.
    except UnconfirmedError as error:
        advice = "Confirm the correct ones in your translation tool, and export them again."
        raise UserError(f"{error.problem} {advice}") from None
    except ReadingError as error:
        raise UserError(f"{error.problem} {as_table}") from None
