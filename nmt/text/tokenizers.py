"""Word tokenisers. Detokenising what one of them has split restores the line exactly."""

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
_MAX_CACHED_WORDS = 500_000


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
    """For text that subword-nmt or SentencePiece has already split into subwords."""

    def detokenize(self, line: str) -> str:
        if "▁" in line:
            return line.replace(" ", "").replace("▁", " ").strip()
        return re.sub("@@( |$)", "", line)


class Moses:
    """Splits where Moses does, and marks each split with a joiner on the punctuation's side.

    `(it's red)` becomes `(￭ it ￭'s red ￭)`. Moses only chooses where to split, and changes no
    character. Detokenising just removes the joiners, so Moses's lossy detokeniser is not needed.
    """

    def __init__(self, language: str) -> None:
        self._language = base_language(language)
        self._cache: dict[tuple[str, bool, str], str] = {}

    @cached_property
    def _moses(self) -> Any:
        from sacremoses import MosesTokenizer  # slow to import, and not needed to detokenise

        return MosesTokenizer(self._language)

    def tokenize(self, line: str) -> str:
        """Tokenise word by word, and cache the results.

        The only context that affects a word's split is whether the word starts the line, and how
        the next word starts. So both are part of the cache key.
        """
        tokens = words = words_in(line)
        for i, word in enumerate(words):
            if not word.isalpha():
                key = word, i > 0, _character_class(words[i + 1][0]) if i + 1 < len(words) else ""
                if (split := self._cache.get(key)) is None:
                    if len(self._cache) >= _MAX_CACHED_WORDS:
                        self._cache.clear()
                    split = self._cache[key] = _mark(self._split(*key))
                tokens[i] = split
        return " ".join(tokens)

    def detokenize(self, line: str) -> str:
        return _ESCAPE.restore(_JOINT.sub("", line))

    def _split(self, word: str, is_inside: bool, following: str) -> list[str]:
        """Split one word. If Moses would change any of its characters, the word stays whole.

        `is_inside` is true unless the word starts the line. `following` is the next word's
        `_character_class`, or empty at the end of the line.
        """
        if len(word) > _MOSES_MAX_CHARACTERS:
            return [word]
        if len(stretches := _NO_BREAK.split(word)) > 1:  # Moses would drop the no-break spaces
            split = ([s] if s in NO_BREAK else self._split(s, True, following) for s in stretches)
            return [part for parts in split for part in parts if part]
        tokens = self._moses.tokenize(f"{'a ' * is_inside}{word} {following}", escape=False)
        parts = tokens[is_inside : len(tokens) - bool(following)]
        return parts if "".join(parts) == word else [word]


def _character_class(character: str) -> str:
    """`a`, `0` or `A`, standing for the next word's first character.

    Moses uses the class of that character to decide whether a full stop ends an abbreviation.
    """
    return "a" if character.islower() else "0" if character in "0123456789" else "A"


def _mark(parts: list[str]) -> str:
    """Join a word's parts with spaces, and put a joiner at each split."""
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
