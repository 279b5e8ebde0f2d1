"""Testing whether a multilingual file contains a given language pair."""

from dataclasses import replace

from nmt.corpus.formats.units import MissingLanguageError, Report, Request
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader


def holds(source: Source, request: Request) -> bool:
    """Whether at least one unit of the file is labelled with all the requested languages.

    Reading stops at the first such unit. Text labelled `pt-BR` matches a request for `pt`, but text
    labelled `pt` does not match `pt-BR`. Raises `UnstatedLanguageError` if the file does not label
    its languages, and `UserError` if it cannot be read.
    """
    reader = CorpusReader([[source]], replace(request, stated_only=True, report=Report()))
    try:
        return any(
            (unit.source or not request.source) and (any(unit.targets) or not request.target)
            for unit in reader
        )
    except MissingLanguageError:
        return False
