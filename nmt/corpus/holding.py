"""Whether a file with many languages has text in a given direction."""

from dataclasses import replace

from nmt.corpus.formats.units import MissingLanguageError, Report, Request
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader


def holds(source: Source, request: Request) -> bool:
    """Whether the file states the request's languages, and has them together in some unit.

    Reading stops at the first such unit. Text labelled `pt-BR` is Portuguese, but text labelled
    `pt` is not taken for pt-BR. A file that does not state its languages raises
    `UnstatedLanguageError`, and any other fault raises the reader's usual `UserError`.
    """
    reader = CorpusReader([[source]], replace(request, stated_only=True, report=Report()))
    try:
        return any(
            (unit.source or not request.source) and (any(unit.targets) or not request.target)
            for unit in reader
        )
    except MissingLanguageError:
        return False
