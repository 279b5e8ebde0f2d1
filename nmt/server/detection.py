"""Identifying the language of a request, for `/detect` and for the source language `auto`."""

from collections.abc import Iterable, Sequence
from typing import TypedDict

import pycld2

from nmt.errors import UserError, listing
from nmt.filters.language import Identifier
from nmt.filters.script_detection import fits, script_of
from nmt.languages import base_language, language_of

_SAMPLE_CHARACTERS = 10_000


class Detection(TypedDict):
    language: str
    confidence: float
    """The percentage of the text that CLD2 finds in this language."""


def detect(texts: Iterable[str]) -> list[Detection]:
    """Return up to three languages, the likeliest first, or none for text without letters."""
    _, _, guesses = pycld2.detect(_sample(texts), isPlainText=True, bestEffort=True)
    return [
        Detection(language=base_language(code), confidence=float(percent))
        for _, code, percent, _ in guesses
        if code != "un" and percent
    ]


def detect_source(texts: Sequence[str], sources: Sequence[str]) -> Detection:
    """Detect which of the served source languages the texts are in.

    Short texts often cannot be identified. If only one source language is served, it is therefore
    chosen with confidence 0, unless the text is reliably detected as another language.
    """
    found = detect(texts)
    for detection in found:
        if matching := [code for code in sources if base_language(code) == detection["language"]]:
            source = matching[0] if len(matching) == 1 else _in_script_of(texts, matching)
            return Detection(language=source, confidence=detection["confidence"])
    if len(sources) == 1:
        identifier = Identifier(sources[0])
        if not (identifier.knows_language and identifier.other_language(_sample(texts))):
            return Detection(language=sources[0], confidence=0.0)
    cause = f"seems to be {found[0]['language']}" if found else "cannot be identified"
    raise UserError(f"The text's language {cause}. Set `source` to one of: {listing(sources)}.")


def _in_script_of(texts: Sequence[str], codes: Sequence[str]) -> str:
    """The first of a language's codes, such as `zh` and `zh-TW`, that fits the texts' script."""
    script = script_of([_sample(texts)], 0)
    return max(codes, key=lambda code: fits(script, _usual_script(code)))


def _usual_script(code: str) -> str:
    """The script of a language code, such as `Hant` for `zh-TW`. Empty for an unknown code."""
    language = language_of(code)
    return str(language.maximize().script) if language else ""


def _sample(texts: Iterable[str]) -> str:
    """The start of the texts, without the control characters that CLD2 refuses."""
    start = " ".join(texts)[:_SAMPLE_CHARACTERS]
    return "".join(character if character.isprintable() else " " for character in start)
