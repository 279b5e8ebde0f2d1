"""gettext PO files as corpora. Each entry is a pair, and an entry with a plural is two."""

import gettext
import re
from collections.abc import Iterator

import polib

from nmt.corpus.formats.confirmation import UNCONFIRMED
from nmt.corpus.formats.keys import KEYS, has_keys
from nmt.corpus.formats.labels import LanguageSelector
from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.opening import Source
from nmt.errors import UserError
from nmt.languages import base_language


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
            f"{source}{f', line {line[1]}' if line else ''}: {cause}. "
            "Run `msgfmt --check` on the file for details."
        ) from None

    selector, header = LanguageSelector(str(source), request), catalogue.metadata
    forms = _forms(header.get("Plural-Forms", ""))
    entries = [entry for entry in catalogue if not entry.obsolete]
    languages = _languages(header, request)
    translated = [(entry.msgid, entry.msgstr_plural.get(0, entry.msgstr)) for entry in entries]
    if has_keys(source, translated, request):
        languages = KEYS, languages[1]
    keeps_fuzzy = request.how.keep_unconfirmed or request.is_output
    for entry in entries:
        for index, (original, translation) in enumerate(_pairs(entry, forms)):
            withheld = "singulars_without_a_form" if translation is None else None
            if translation and entry.fuzzy and not keeps_fuzzy:
                withheld = UNCONFIRMED
            texts = original, "" if withheld else translation or ""
            yield selector.unit(list(zip(languages, texts, strict=True)))._replace(
                key=(entry.msgid, entry.msgctxt or "", str(index)),
                withheld=withheld,
            )
    selector.check_found()


def _pairs(entry: polib.POEntry, forms: tuple[int, int] | None) -> list[tuple[str, str | None]]:
    """An entry's `(original, translation)` pairs: the singular, and the plural if it has one.

    `forms` has the indices of the language's singular and plural forms. The singular's translation
    is None if no form translates exactly the singular. For example, Japanese has one form for all
    numbers. The Russian form for 1 is also used for 21, so it has a `%d` where the original may
    spell out "One".
    """
    if not entry.msgid_plural:
        return [(entry.msgid, entry.msgstr)]
    texts = entry.msgstr_plural
    singular, plural = forms or (0, int(len(texts) > 1))
    one = texts.get(singular, entry.msgstr)
    adds_number = _codes_in(entry.msgid) < min(_codes_in(one), _codes_in(entry.msgid_plural))
    is_shared = one and (singular == plural or adds_number)
    return [(entry.msgid, None if is_shared else one), (entry.msgid_plural, texts.get(plural, ""))]


def _codes_in(text: str) -> int:
    return len(re.findall(r"[%$]?\{|%", text))


def _languages(header: dict[str, str], request: Request) -> tuple[str | None, str]:
    """The languages of the originals, which a catalogue seldom states, and of the translations."""
    original, translation = header.get("X-Source-Language"), header.get("Language", "")
    if not request.stated_only:
        return original, translation
    # By gettext's convention the originals are in English, of whichever region.
    english = (x for x in (request.source, request.target) if x and base_language(x) == "en")
    return original or next(english, "en"), translation


def _forms(rule: str) -> tuple[int, int] | None:
    """The indices of the singular and plural forms under a `Plural-Forms` rule. None if invalid."""
    try:
        form = gettext.c2py(rule.partition("plural=")[2].partition(";")[0])
        return form(1), form(5)
    except (ValueError, ArithmeticError, SyntaxError):  # a template's header has no rule yet
        return None
