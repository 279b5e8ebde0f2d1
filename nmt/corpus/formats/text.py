"""A sentence on each line."""

from collections.abc import Iterator

from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.lines import raw_lines
from nmt.corpus.opening import Source


def read(source: Source, request: Request) -> Iterator[Unit]:
    return map(request.one_side, zip(raw_lines(source, request.how.encoding)))
