"""Recognises languages however they are written: `de`, `de-DE`, `deu`, `German` or `Deutsch`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

import langcodes
from langcodes import Language

_ALIASES = {"nb": "no"}
# In WMT's and TMX's headers, these name no language.
_NO_LANGUAGE = ("any", "all", "und", "mul", "unknown")
_LOCALE = re.compile(r"([A-Za-z]{2,3}(?:[_-]\w+)?)(?:\.[\w-]+)?@(\w+)")  # sr_RS.UTF-8@latin
_MODIFIERS = {
    **dict.fromkeys(("latin", "latn", "ijekavianlatin", "iqtelif"), "Latn"),
    **dict.fromkeys(("cyrillic", "cyrl", "ijekavian"), "Cyrl"),
    "devanagari": "Deva",
    "arabic": "Arab",
    "hebrew": "Hebr",
    "shaw": "Shaw",
}
_QUALIFIED = re.compile(r"(.+?) *\((.+)\)")


def base_language(code: str) -> str:
    """The shortest code: `de` for `DE`, `de_AT`, `deu` or `German`; `zh` for `cmn`."""
    found = language_of(code)
    return str(found.language) if found else code  # a name of the user's own, such as `attributes`


@lru_cache(4096)
def language_of(label: str) -> Language | None:
    """The language that a code or a name stands for."""
    if not 2 <= len(label := label.strip()) <= 60 or label.casefold() in _NO_LANGUAGE:
        return None
    found = _from_code(label) or _from_name(label)
    if not (found and found.language):
        return None
    found = found.prefer_macrolanguage()
    return found.update_dict({"language": _ALIASES.get(str(found.language), found.language)})


def fitting(wanted: str, labels: Iterable[str]) -> list[str]:
    """The labels that name the language `wanted`.

    Exact matches are preferred. Without any, compatible labels are returned, such as `de-AT` for
    `de`.
    """
    candidates, language = list(labels), language_of(wanted)
    if language is None:
        return [label for label in candidates if label.casefold() == wanted.casefold()]
    known = [(label, found) for label in candidates if (found := language_of(label))]
    exact = [label for label, found in known if found == language]
    return exact or [label for label, found in known if _agree(language, found)]


def _agree(one: Language, other: Language) -> bool:
    """Whether two languages are compatible: they agree on every subtag that both specify."""
    if one.language != other.language:
        return False
    if one.territory and other.territory and one.territory != other.territory:
        return False
    both_specific = all(language.script or language.territory for language in (one, other))
    return not both_specific or one.maximize().script == other.maximize().script


def _from_code(label: str) -> Language | None:
    if locale := _LOCALE.fullmatch(label):
        plain, script = _from_code(locale[1]), _MODIFIERS.get(locale[2].lower())
        return plain.update_dict({"script": script}) if plain and script else plain
    with suppress(ValueError, LookupError):
        if (found := Language.get(label)).is_valid():
            return found
    return None


def _from_name(label: str) -> Language | None:
    # As in German (Austria), Chinese (Simplified) or German (de).
    if qualified := _QUALIFIED.fullmatch(label):
        language, detail = _from_name(qualified[1]), qualified[2]
        if language and (code := _from_code(detail)) and code.language == language.language:
            return code
        for part in ("territory", "script"):
            with suppress(LookupError, ValueError):
                return language and language.update(Language.find_name(part, detail))
        return language and _from_code(f"{language}-{detail}")
    found = _find(label)
    # langcodes ignores trailing words, and would accept "German comment" as German.
    return None if found and _find(label.rpartition(" ")[0]) == found else found


def _find(name: str) -> Language | None:
    with suppress(LookupError, ValueError):
        return langcodes.find(name) if name else None
    return None


def language_of_locale(locale: str) -> str:
    """The code for one of gettext's locales, such as `sr-Latn` for `sr@latin`."""
    code, _, modifier = locale.partition("@")
    language = language_of(locale) if modifier else None
    return str(language) if language and language.script else code
