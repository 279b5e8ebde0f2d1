"""Checking that a document and its translation are in the languages that the user specified."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.filters.language import Identifier

_SAMPLE = 200  # sentences of each document
_MIN_SENTENCES, _MIN_SHARE = 3, 0.8  # needed to decide a language, among identified sentences


@dataclass(frozen=True)
class DocumentLanguages:
    warnings: list[str]
    """A warning for each document that is in another language, such as an untranslated copy."""
    swap: UserError | None
    """The error to raise if each document is in the other's language."""


def check_languages(
    names: Sequence[str], documents: Sequence[Sequence[str]], languages: Direction
) -> DocumentLanguages:
    """Identify the languages of a document pair.

    `names` holds the two file names and `documents` their sentences, both with the source first.
    """
    given = languages.source, languages.target
    found = [*map(_other_language, documents, given)]
    warnings = [
        f"{name} is given as {language}, but seems to be in {other}."
        for name, language, other in zip(names, given, found, strict=True)
        if other
    ]
    if not warnings and _is_copy(*documents):
        warnings.append(f"{names[1]} seems untranslated: most of its text is that of {names[0]}.")
    if not (all(found) and all(map(_is_in, documents, reversed(given)))):
        return DocumentLanguages(warnings, None)
    swap = UserError(f"Source and target are swapped. {' '.join(warnings)} Exchange them.")
    return DocumentLanguages(warnings, swap)


def _other_language(sentences: Sequence[str], language: str) -> str | None:
    """Return the language of the sentences if it is clearly not `language`.

    Return "" if it clearly is `language`, and None if the identifier cannot tell.
    """
    if not (identifier := Identifier(language)).knows_language:
        return None
    votes = Counter(map(identifier.other_language, sentences[:: 1 + len(sentences) // _SAMPLE]))
    del votes[None]
    least = max(_MIN_SENTENCES, _MIN_SHARE * votes.total())
    return next((other for other, count in votes.items() if count >= least), None)


def _is_copy(source: Sequence[str], target: Sequence[str]) -> bool:
    """Whether the target mostly repeats the source. This needs no identifier, so it also works for
    a short page and for a rare language."""
    original = set(source)
    copied = sum(len(line) for line in target if line in original)
    return copied > _MIN_SHARE * sum(map(len, target))


def _is_in(sentences: Sequence[str], language: str) -> bool:
    return _other_language(sentences, language) == ""
