"""Changing case by a language's own rules, and truecasing a source for a model."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import regex

from nmt.languages import base_language
from nmt.text.vocabulary import UNK

_DOTTED_I = ("tr", "az", "crh", "gag")
_CAPITALISED_NOUNS = ("de", "lb", "gsw")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:['’]\p{L}{1,2}(?!\p{L}))?")
_SENTENCE_START = re.compile(r"(?:^|[.!?:] )\W*$")
_ACUTE = "\u0301"
_MAX_COST_RATIO = 0.85  # recasing must shrink a sentence to this share of its subwords

Encode = Callable[[str], Sequence[int]]


def upper(text: str, language: str) -> str:
    """Like `str.upper`, but with the rules of Turkish `İ` and of Greek accents."""
    language = base_language(language)
    if language in _DOTTED_I:
        return text.replace("i", "İ").upper()
    if language == "el":  # capitals carry no accent
        bare = regex.sub(
            rf"(?<=\p{{Greek}}\p{{M}}?){_ACUTE}", "", unicodedata.normalize("NFD", text)
        )
        return unicodedata.normalize("NFC", bare.upper())
    return text.upper()


def lower(text: str, language: str) -> str:
    """Like `str.lower`, but with the rules of Turkish `İ` and `ı`."""
    dotless = "ı" if base_language(language) in _DOTTED_I else "i"
    return text.replace("İ", "i").replace("I", dotless).lower()


def capitalised(word: str, language: str) -> str:
    """The word with a capital first letter, and the rest as it is."""
    return (upper(word[:1], language) if word[:1] == "i" else word[:1].title()) + word[1:]


def folded(text: str) -> str:
    """The text in NFC and case-folded, for comparisons that ignore case in any language."""
    return unicodedata.normalize("NFC", text).replace("İ", "i").replace("ı", "i").casefold()


def is_in_capitals(text: str) -> bool:
    """Whether the text has at least two letters, and all its letters are capitals.

    Unlike `str.isupper`, this is false for Chinese text that contains an acronym.
    """
    return text.isupper() and sum(map(str.isalpha, text)) == sum(map(str.isupper, text)) > 1


class Truecaser:
    """Restores a sentence's ordinary case, using only the model's vocabulary.

    A word splits into the fewest subwords when it has the case that it usually had in the training
    text. So no truecasing model has to be trained, and this works for public models too.
    """

    def __init__(self, encode: Encode, language: str) -> None:
        self._encode, self._language = encode, language

    def __call__(self, text: str) -> str:
        """Recase a sentence that is in capitals, title case or lower case.

        Any other sentence is returned unchanged, and so is one that recasing would not make clearly
        shorter in subwords.
        """
        initials = [word[0].isupper() for word in _WORD.findall(text)]
        is_unusual = len(initials) > 2 and (text.islower() or sum(initials) >= 0.7 * len(initials))
        if not (is_unusual or is_in_capitals(text)):
            return text
        recased = _WORD.sub(self._recased, text)
        # A lower-case sentence may only need its first capital. That saves no subword, so a tie
        # is accepted.
        share = (
            1.0 if text.islower() and text.rstrip().endswith((".", "!", "?")) else _MAX_COST_RATIO
        )
        return recased if self.cost(recased) <= share * self.cost(text) else text

    def _recased(self, found: regex.Match[str]) -> str:
        word, small = found[0], lower(found[0], self._language)
        if not (word.isupper() or word[1:] == small[1:]):  # as in "iPhone"
            return word
        usual = self._usual(word)
        if not _SENTENCE_START.search(found.string[max(0, found.start() - 8) : found.start()]):
            return usual
        # Capitalise the first word, unless the model was trained on lower-cased text.
        has_capitals = self.cost(capitalised(small[0], self._language)) <= self.cost(small[0])
        return capitalised(usual, self._language) if has_capitals else usual

    def _usual(self, word: str) -> str:
        """The word in its most usual case."""
        small = lower(word, self._language)
        forms = [small, capitalised(small, self._language), word]
        if base_language(self._language) == "en" and re.fullmatch(r"i(['’]\w+)?", small):
            return forms[1] if self.cost("I") <= self.cost("i") else small
        if base_language(self._language) in _CAPITALISED_NOUNS:
            # Subword ids follow frequency, so on a tie the lower ids are the commoner form.
            return min(forms, key=lambda form: (self.cost(form), sum(self._encode(form))))
        return min(forms, key=self.cost)

    def cost(self, text: str) -> int:
        """The number of subwords in the text, where an unknown word counts as two."""
        ids = self._encode(text)
        return len(ids) + ids.count(UNK)
