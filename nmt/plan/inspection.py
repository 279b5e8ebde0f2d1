"""Inspects users' files during planning, for the languages and the markup that they hold."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product, starmap
from pathlib import Path
from typing import TypeVar

from nmt.corpus.files import InputFile
from nmt.corpus.formats.units import Request, UnstatedLanguageError
from nmt.corpus.opening import Source
from nmt.direction import Direction
from nmt.errors import UserError, listing
from nmt.languages import base_language, language_of
from nmt.plan.arguments.text import Read
from nmt.plan.keys import key_of
from nmt.plan.store import FORMAT
from nmt.settings.corpora import Corpus, Parallel
from nmt.settings.data import DEV, Data
from nmt.settings.directions import data_for, entry_for, fill, unnamed_sides
from nmt.settings.locations import Location, is_url
from nmt.storage import read_json, write_json

P = TypeVar("P", bound=Parallel)

_SAMPLED_PARTS = 10


class FileInspector:
    """Finds out which languages and inline codes a user's files hold, and checks glossaries.

    Answers are cached by the file's hash, because the whole file must be read to find that a
    language is missing from it.
    """

    def __init__(self, cache: Path, digest: Callable[[Path], str]) -> None:
        self._cache, self._digest = cache, digest
        self._known: dict[str, bool] = {}
        with suppress(OSError, UserError, KeyError):
            self._known = read_json(cache, FORMAT)["answers"]
        self._saved = len(self._known)
        self._coded: dict[tuple[str, str, Direction], bool] = {}

    def data_for(self, data: Data, direction: Direction, scope: Sequence[Direction]) -> Data:
        """The part of `data` for one direction, without the files that lack its languages.

        `scope` is all of the experiment's directions.
        """

        def held(written: P) -> P | None:
            entry = self._entry_for(data, written, direction, scope)
            if not (entry or any(self._entry_for(data, written, d, scope) for d in scope)):
                raise UserError(
                    f"{data.locate(written.path[0])} has pairs for none of the directions "
                    f"{listing(map(str, scope))}. `nmt inspect` shows which languages it has."
                )
            return entry

        parts = {
            "train": {name: found for name, e in data.train.items() if (found := held(e))},
            "test": {name: text for name, e in data.test.items() if (text := held(e))},
            DEV: data.dev and [*filter(None, map(held, data.dev))],
        }
        return data_for(data, direction, scope).model_copy(update=parts)

    def has_codes(self, data: Data, corpus: Parallel, direction: Direction) -> bool:
        """Whether a corpus has many inline codes, such as tags and format specifiers.

        The answer is False for a corpus that is not downloaded yet.
        """
        if isinstance(corpus, Corpus) and corpus.align:  # documents are aligned without markup
            return False
        asked = data.root, corpus.model_dump_json(), direction
        if asked not in self._coded:
            self._coded[asked] = self._sample_for_codes(data, corpus, direction)
        return self._coded[asked]

    def check_glossary(self, file: InputFile, direction: Direction) -> None:
        """Read a glossary once, so that an error in it is reported before any training starts."""
        if (question := key_of(["glossary", file, direction])) not in self._known:
            from nmt.corpus.aids import read_glossary

            pairs = [*read_glossary(file.source, (direction.source, direction.target))]
            self._known[question] = bool(pairs)

    def save(self) -> None:
        if len(self._known) > self._saved and self._cache.parent.exists():
            with suppress(OSError):  # the cache only saves time
                write_json(self._cache, {"answers": self._known}, FORMAT)

    def _entry_for(
        self, data: Data, written: P, direction: Direction, scope: Sequence[Direction]
    ) -> P | None:
        entry = entry_for(data, written, direction, scope)
        if not (entry and entry.path):
            return entry
        # A file whose name matches the opposite direction is usable only if its columns are
        # identified by language.
        is_opposite = entry.path != fill(written, direction).path
        has_columns = entry.columns.source and entry.columns.target
        if not unnamed_sides(written, scope) and (has_columns or not is_opposite):
            return entry
        sides = (_spellings(code, scope) for code in (direction.source, direction.target))
        spellings = [*starmap(Direction, product(*sides))]
        try:
            files = [
                str(file)
                for file in data.matches(entry.path)
                if any(self._holds(data, file, entry, spelling) for spelling in spellings)
            ]
        except UnstatedLanguageError:
            if not is_opposite:
                raise
            raise UserError(
                f"{data.locate(entry.path[0])} does not state which language each column is in, "
                f"so it cannot be used for {direction} as well. Give the corpus `columns` for "
                f"{direction.opposite}, as in {{source: 1, target: 2}}, or limit its `languages`."
            ) from None
        return entry.model_copy(update={"path": files}) if files else None

    def _sample_for_codes(self, data: Data, corpus: Parallel, direction: Direction) -> bool:
        parts, how = data.parts(corpus), corpus.reading()
        sampled = parts[:: -(-len(parts) // _SAMPLED_PARTS) or 1]
        sources = [
            [Source(Path(data.locate(f.file)), data.locate(f.file), f.member) for f in part]
            for part in sampled
        ]
        files = [file for part in sources for file in part]
        if not all(file.path.is_file() for file in files):
            return False
        content = [[self._digest(file.path), file.member, file.implied_format] for file in files]
        if (question := key_of(["codes", content, how, direction])) not in self._known:
            from nmt.corpus.coded_share import has_codes  # imported late: it is slow

            request = Request(direction.source, direction.target, how, keep_codes=True)
            self._known[question] = has_codes(sources, request)
        return self._known[question]

    def _holds(self, data: Data, file: Location, entry: Parallel, direction: Direction) -> bool:
        from nmt.corpus.holding import holds  # imported late, since it is slow

        location, how = data.locate(file.file), entry.reading()
        if is_url(location):
            raise UserError(
                f"{location} is not downloaded yet, so nmt cannot tell which directions it holds. "
                "Download it and give its path, or list the corpus once for each direction, with "
                "its `languages`."
            )
        source = Source(Path(location), location, file.member)
        content = [self._digest(source.path), file.member, source.implied_format]
        question = key_of([*content, how, direction, Read.revision])
        if question not in self._known:
            self._known[question] = holds(source, Request(direction.source, direction.target, how))
        return self._known[question]


def _spellings(code: str, scope: Sequence[Direction]) -> list[str]:
    """The language codes under which a file may hold text for `code`.

    Plain `de` is accepted for `de-DE`, unless the experiment has another variant of German.
    """
    plain, codes = base_language(code), {c for d in scope for c in (d.source, d.target)}
    is_alone = [*map(base_language, codes)].count(plain) == 1
    return [code, plain] if is_alone and language_of(code) != language_of(plain) else [code]
