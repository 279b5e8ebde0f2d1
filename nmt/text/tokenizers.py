"""Tokenisers. Whatever they split, they can join again exactly."""

import re
import unicodedata
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol

from nmt.languages import base_language
from nmt.text.escaping import Escape
from nmt.text.spacing import NO_BREAK, words_in

JOINER = "￭"
_ESCAPE = Escape(JOINER, "␛")
_JOINT = re.compile(f" ?{JOINER} ?")
_NO_BREAK = re.compile(f"([{NO_BREAK}])")
_MOSES_MAX_CHARACTERS = 1000  # in a word: some of its rules take quadratic time
_KNOWN_WORDS = 500_000


class Tokenizer(Protocol):
    def tokenize(self, line: str) -> str: ...

    def detokenize(self, line: str) -> str: ...


def make_tokenizer(method: str, language: str) -> Tokenizer:
    return (
        Moses(language)
        if method == "moses"
        else Segmented()
        if method == "segmented"
        else Untokenized()
    )


class Untokenized:
    def tokenize(self, line: str) -> str:
        return line

    def detokenize(self, line: str) -> str:
        return line


class Segmented(Untokenized):
    """Text that comes in subwords, marked as subword-nmt or SentencePiece marks them."""

    def detokenize(self, line: str) -> str:
        if "▁" in line:
            return line.replace(" ", "").replace("▁", " ").strip()
        return re.sub("@@( |$)", "", line)


class Moses:
    """Splits where Moses does, and marks each split on the side of the punctuation.

    `(it's red)` becomes `(￭ it ￭'s red ￭)`. Moses only proposes the places: the characters
    are always the line's own, and its detokeniser, which has to guess, is not needed.
    """

    def __init__(self, language: str) -> None:
        self._language = base_language(language)
        self._known: dict[tuple[str, bool, str], str] = {}

    @cached_property
    def _moses(self) -> Any:
        from sacremoses import MosesTokenizer  # slow to import, and detokenising does without

        return MosesTokenizer(self._language)

    def tokenize(self, line: str) -> str:
        """Moses sees each word with all the context that it uses, so its answers can be kept."""
        tokens = words = words_in(line)
        for i, word in enumerate(words):
            if not word.isalpha():
                key = word, i > 0, _kind_of(words[i + 1][0]) if i + 1 < len(words) else ""
                if (split := self._known.get(key)) is None:
                    if len(self._known) >= _KNOWN_WORDS:
                        self._known.clear()
                    split = self._known[key] = _mark(self._split(*key))
                tokens[i] = split
        return " ".join(tokens)

    def detokenize(self, line: str) -> str:
        return _ESCAPE.restore(_JOINT.sub("", line))

    def _split(self, word: str, is_inside: bool, following: str) -> list[str]:
        """The word's parts; the whole word if Moses does more to it than split it."""
        if len(word) > _MOSES_MAX_CHARACTERS:
            return [word]
        if len(stretches := _NO_BREAK.split(word)) > 1:  # Moses would drop the no-break spaces
            split = ([s] if s in NO_BREAK else self._split(s, True, following) for s in stretches)
            return [part for parts in split for part in parts if part]
        tokens = self._moses.tokenize(f"{'a ' * is_inside}{word} {following}", escape=False)
        parts = tokens[is_inside : len(tokens) - bool(following)]
        return parts if "".join(parts) == word else [word]


def _kind_of(character: str) -> str:
    """A stand-in for the start of the next word, by which Moses tells what a full stop ends."""
    return "a" if character.islower() else "0" if character in "0123456789" else "A"


def _mark(parts: list[str]) -> str:
    marked = _ESCAPE.hide(parts[0])
    for previous, part in pairwise(parts):
        if not _is_in_word(part[0]):
            marked += f" {JOINER}"
        elif not _is_in_word(previous[-1]):
            marked += f"{JOINER} "
        # Otherwise Moses took a letter or a vowel mark for punctuation, as it does in many scripts.
        marked += _ESCAPE.hide(part)
    return marked


def _is_in_word(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "LMN" or category == "Cf"  # Cf has the joiners of Persian and Hindi
