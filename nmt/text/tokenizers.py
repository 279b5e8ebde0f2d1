"""Tokenisers, all of which can be undone exactly."""

import re
import unicodedata
from functools import cached_property
from typing import Any, Protocol

from nmt.text.escaping import Escape
from nmt.text.languages import base_language

JOINER = "￭"
_ESCAPE = Escape(JOINER, "␛")
_JOINT = re.compile(f" ?{JOINER} ?")
_MOSES_MAX_CHARACTERS = 10_000  # some of its rules take quadratic time


class Tokenizer(Protocol):
    def tokenize(self, line: str) -> str: ...

    def detokenize(self, line: str) -> str: ...


def make_tokenizer(method: str, language: str) -> Tokenizer:
    return Moses(language) if method == "moses" else Untokenized()


class Untokenized:
    def tokenize(self, line: str) -> str:
        return line

    def detokenize(self, line: str) -> str:
        return line


class Moses:
    """Splits where Moses does, and marks each split on the side of the punctuation.

    `(it's red)` becomes `(￭ it ￭'s red ￭)`. Moses only proposes the places: the characters
    are always the line's own, and its detokeniser, which has to guess, is not needed.
    """

    def __init__(self, language: str) -> None:
        self._language = base_language(language)

    @cached_property
    def _moses(self) -> Any:
        from sacremoses import MosesTokenizer  # slow to import, and detokenising does without

        return MosesTokenizer(self._language)

    def tokenize(self, line: str) -> str:
        tokens: list[str] = []
        for parts in self._split_words(line):
            previous = ""
            for part in parts:
                token = _ESCAPE.hide(part)
                if not previous:
                    tokens.append(token)
                elif not _is_in_word(part[0]):
                    tokens.append(JOINER + token)
                elif not _is_in_word(previous[-1]):
                    tokens[-1] += JOINER
                    tokens.append(token)
                else:  # Moses takes many scripts' letters and vowel marks for punctuation
                    tokens[-1] += token
                previous = part
        return " ".join(tokens)

    def detokenize(self, line: str) -> str:
        return _ESCAPE.restore(_JOINT.sub("", line))

    def _split_words(self, line: str) -> list[list[str]]:
        """The parts of each word; whole words if Moses did more to the line than split it."""
        words = line.split()
        if len(line) > _MOSES_MAX_CHARACTERS:
            return [[word] for word in words]
        tokens = iter(self._moses.tokenize(line, escape=False))
        split = []
        for word in words:
            parts, length = [], 0
            while length < len(word) and (token := next(tokens, None)):
                parts.append(token)
                length += len(token)
            if "".join(parts) != word:
                return [[word] for word in words]
            split.append(parts)
        return split


def _is_in_word(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "LMN" or category == "Cf"  # Cf has the joiners of Persian and Hindi
