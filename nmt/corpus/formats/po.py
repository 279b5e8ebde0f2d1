"""gettext catalogues."""

import gettext
import re
from collections.abc import Iterator

import polib

from nmt.corpus.formats.labels import Sides
from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.opening import Source
from nmt.errors import UserError
from nmt.languages import base_language, language_of

_SCRIPTS = {"latin": "Latn", "cyrillic": "Cyrl"}  # as in sr@latin


def read(source: Source, request: Request) -> Iterator[Unit]:
    try:
        with source.as_file() as path:
            catalogue = polib.pofile(str(path))
    except (OSError, ValueError, IndexError) as error:
        line = re.search(r"\(line (\d+)\)", str(error))
        cause = (
            "not in the charset of its header"
            if isinstance(error, UnicodeError)
            else "not valid PO"
        )
        raise UserError(
            f"{source}{f', line {line[1]}' if line else ''}: {cause}. `msgfmt --check` says more."
        ) from None

    sides, header = Sides(str(source), request), catalogue.metadata
    languages = _languages(header, request)
    singular, plural = _forms(header.get("Plural-Forms", ""))
    for entry in catalogue:
        if entry.obsolete:
            continue
        pairs = [(entry.msgid, entry.msgstr_plural.get(singular, entry.msgstr))]
        if entry.msgid_plural:
            pairs.append((entry.msgid_plural, entry.msgstr_plural.get(plural, "")))
        for original, translation in pairs:
            texts = original, "" if entry.fuzzy else translation
            yield sides.unit(list(zip(languages, texts, strict=True)))
    sides.check_found()


def _languages(header: dict[str, str], request: Request) -> tuple[str | None, str]:
    """The languages of the originals, which a catalogue seldom states, and of the translations."""
    original = header.get("X-Source-Language")
    locale = header.get("Language", "")
    if not request.stated_only:
        return original, locale.partition("@")[0]
    # By gettext's convention the originals are in English, of whichever region.
    english = (x for x in (request.source, request.target) if x and base_language(x) == "en")
    return original or next(english, "en"), language_of_locale(locale)


def language_of_locale(locale: str) -> str:
    """The code for one of gettext's locales, such as `sr-Latn` for `sr@latin`."""
    code, _, modifier = locale.partition("@")
    if modifier in _SCRIPTS and (language := language_of(code)):
        return str(language.update_dict({"script": _SCRIPTS[modifier]}))
    return code


def _forms(rule: str) -> tuple[int, int]:
    """Which of a language's forms go with one thing, and with several."""
    try:
        form = gettext.c2py(rule.partition("plural=")[2].partition(";")[0])
        return form(1), form(5)
    except (ValueError, ArithmeticError, SyntaxError):  # a template's header has no rule yet
        return 0, 1
