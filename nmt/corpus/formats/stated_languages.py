"""Checking that a table's header labels its columns with the requested languages.

The check runs if `Request.stated_only` is set, as it is when the planner tests which directions a
multilingual file contains. A column chosen by position would seem to match every language.
"""

import re
from collections.abc import Sequence

from nmt.corpus.formats.headings import (
    LANGUAGE_OF_ROW,
    NO_TEXT,
    ROLES,
    Header,
    Layout,
    is_language,
    no_such_columns,
)
from nmt.corpus.formats.units import MissingLanguageError, Request, UnstatedLanguageError
from nmt.errors import listing
from nmt.languages import fitting, language_of

_ID_HEADINGS = ("id", "no")  # also the language codes of Indonesian and Norwegian
_PLAIN_ROLES = [role for role in ROLES if role not in ("mr", "mt")]  # also Marathi and Maltese
_TWO_WORDS = re.compile(r"[^\W\d_]\S*\s+[^\W\d_]")


def check_stated(
    name: str,
    headings: Sequence[str],
    rows: Sequence[Sequence[str]],
    layout: Layout | None,
    request: Request,
) -> None:
    """Raise unless the table states that the columns in `layout` are in the requested languages.

    A language is stated by the column's heading, or in each row by a column such as `source_lang`.
    The error is `MissingLanguageError` if the table has other languages, and
    `UnstatedLanguageError` if it states none. `rows` are the first few rows below the header.
    """
    header, named = Header.of(headings), request.how.columns
    if named.weight and not header.named(named.weight):
        raise no_such_columns(name, headings, request)
    of_rows = [found for found in map(LANGUAGE_OF_ROW.fullmatch, header.headings) if found]
    sides = [
        (True, request.source, named.source, [layout.source] if layout else []),
        (False, request.target, named.target, layout.targets if layout else []),
    ]
    found = layout is not None
    for is_source, language, chosen, columns in sides:
        if not language or any(bool(column[1]) == is_source for column in of_rows):
            if language and chosen and not layout:
                raise no_such_columns(name, headings, request)
            continue
        if chosen:
            raise UnstatedLanguageError(
                name, "has its columns chosen by the `columns` setting and not by language"
            )
        found = found and all(
            _is_in(language, name, header, i, rows, request) for i in columns if i is not None
        )
    if found:
        return
    if not states_languages(headings, request):
        raise UnstatedLanguageError(name, f"names no languages in its headings {listing(headings)}")
    wanted = " and ".join(filter(None, (request.source, request.target)))
    raise MissingLanguageError(f"{name} has no columns for {wanted} among: {listing(headings)}.")


def states_languages(cells: Sequence[str], request: Request) -> bool:
    """Whether a row is a header that names languages, as opposed to roles such as `source`."""
    header, wanted = Header.of(cells), [*filter(None, (request.source, request.target))]
    roles = header.with_role(_PLAIN_ROLES)
    labels = {
        label
        for i, label in enumerate(header.labels)
        if i not in roles and label.casefold() not in _ID_HEADINGS
    }
    sure = {x for x in labels if is_language(x) or any(fitting(w, [x]) for w in wanted)}
    if len(sure) + sum(bool(LANGUAGE_OF_ROW.fullmatch(text)) for text in header.headings) > 1:
        return True
    # Most words of three letters are some language's code, so one alone proves nothing.
    likely = {x for x in labels if (language_of(x) or x in sure) and not _is_word(x)}
    return not roles and (len(likely) > 1 or bool(likely & sure))


def _is_in(
    language: str,
    name: str,
    header: Header,
    column: int,
    rows: Sequence[Sequence[str]],
    request: Request,
) -> bool:
    """Whether a column's heading names `language`. Raises if that is unclear, as with `id`."""
    heading, label = header.headings[column], header.labels[column]
    if not request.fitting(language, [label]):
        return False
    if heading.casefold() in _ID_HEADINGS:
        cells = [text for row in rows if column < len(row) and (text := row[column].strip())]
        ids = [cell for cell in cells if cell.isascii() and NO_TEXT.fullmatch(cell)]
        if len(ids) > len(cells) / 2:
            return False
        doubtful = sum(bool(_TWO_WORDS.search(cell)) for cell in cells) < len(cells) / 10
    elif heading.casefold() in ROLES:
        doubtful = bool(header.with_role(_PLAIN_ROLES))
    else:
        alone = not (request.source and request.target)
        doubtful = alone and _is_word(heading) and not states_languages(header.headings, request)
    if doubtful:
        raise UnstatedLanguageError(name, f"has a column `{heading}` that may not be {language}")
    return True


def _is_word(label: str) -> bool:
    """Whether a language code is capitalised like a one-word sentence, such as `Hi` or `Ja`."""
    return len(label) <= 3 and label.istitle()
