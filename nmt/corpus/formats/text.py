"""Plain text with one sentence per line."""

from collections.abc import Iterator
from itertools import chain, islice

from nmt.corpus.formats.units import Request, Unit, UnstatedLanguageError
from nmt.corpus.lines import raw_lines
from nmt.corpus.opening import Source


def read(source: Source, request: Request) -> Iterator[Unit]:
    if request.stated_only:
        raise UnstatedLanguageError(source, "is plain text, which states no language")
    lines = raw_lines(source, request.how.encoding)
    start = list(islice(lines, 20))
    if start and all("\t" in line.strip() for line in start) and not request.how.format:
        request.report.notes.append(
            f"Warning: the lines of {source} have tabs, but each line is read as one sentence. If "
            "the file is a table, set `format: tsv`."
        )
    return map(request.one_side, zip(chain(start, lines)))
