"""Data augmentations that add what real input has to a clean pair: typos, URLs, emoji and so on.

Each takes a source and a target, and returns the altered pair. The two that change case take one
line and its language.
"""

import re
import string
from collections.abc import Callable
from random import Random

from nmt.text.casing import capitalised, upper
from nmt.text.code_syntax import SYMBOLS
from nmt.text.spacing import words_in

Pair = tuple[str, str]
Alteration = Callable[[str, str, Random], Pair]

_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {
    key: row[max(0, i - 1) : i] + row[i + 1 : i + 2]
    for row in _KEYBOARD
    for i, key in enumerate(row)
}
_EMOJI = [
    chr(c)
    for a, b in ((0x1F300, 0x1F64F), (0x1F680, 0x1F6C5), (0x1F90D, 0x1F9FF), (0x2600, 0x27BF))
    for c in range(a, b + 1)
]
_NUMBER = re.compile(r"(?<![\w.,])[0-9]+(?![\w]|[.,][0-9])")
_LITERAL = re.compile(r"://|www\.|[%@{<]")
_SYMBOL = re.compile(f"[{SYMBOLS}]")


def uppercase(line: str, language: str) -> str:
    """Convert a line to capitals, except for addresses and codes, which are case-sensitive."""
    return " ".join(w if _LITERAL.search(w) else upper(w, language) for w in words_in(line))


def titlecase(line: str, language: str) -> str:
    return " ".join(capitalised(word, language) for word in words_in(line))


def typos(source: str, target: str, rng: Random) -> Pair:
    """Add typing errors to about one in 40 letters of the source, and to at least one.

    A letter is dropped, doubled, swapped with the next one, or replaced by a neighbouring key.
    """
    places = [i for i, character in enumerate(source) if character.isalpha()]
    characters = [*source, ""]
    for i in rng.sample(places, min(len(places), 1 + len(places) // 40)):
        letter, kind = characters[i], rng.randrange(4)
        if kind == 0 and characters[i + 1].isalpha():
            characters[i], characters[i + 1] = characters[i + 1], letter
        elif kind == 1 and letter in _NEIGHBOURS:
            characters[i] = rng.choice(_NEIGHBOURS[letter])
        else:
            characters[i] = letter * (2 if kind == 2 or len(places) == 1 else 0)
    return "".join(characters), target


def urls(source: str, target: str, rng: Random) -> Pair:
    """Insert the same random URL or e-mail address into both sides."""

    def name() -> str:
        if (words := re.findall("[a-z]{3,12}", source)) and rng.random() < 0.3:
            return rng.choice(words)  # teaches the model not to translate words in a URL
        return "".join(rng.choices(string.ascii_lowercase * 3 + string.digits, k=rng.randint(2, 8)))

    host = f"{name()}.{rng.choice(('com', 'org', 'net', 'io', 'de', 'fr', 'co.uk', 'edu', 'info'))}"
    start = rng.choice(("https://", "https://www.", "http://", "www.", f"{name()}@"))
    path = "".join(rng.choice("///-_") + name() for _ in range(rng.randrange(3)))
    if path and "@" not in start:
        host += f"/{path[1:]}{rng.choice(('', '', '/', '.html', f'?id={rng.randrange(9999)}'))}"
    return _insert(source, target, start + host, rng)


def numbers(source: str, target: str, rng: Random) -> Pair:
    """Replace a number that both sides have with a random one, or else insert one into both."""
    number = str(rng.randrange(2, 10 ** rng.randint(1, 7)))
    ours, theirs = _NUMBER.findall(source), _NUMBER.findall(target)
    if shared := [n for n in ours if n != "1" and ours.count(n) == theirs.count(n)]:
        old = rng.choice(shared)
        source, target = (
            _NUMBER.sub(lambda m: number if m[0] == old else m[0], s) for s in (source, target)
        )
        return source, target
    if rng.random() < 0.3:
        number += f"{rng.choice('.:-/')}{rng.randrange(100):02}"
    return _insert(source, target, number, rng)


def emoji(source: str, target: str, rng: Random) -> Pair:
    """Insert the same one or two emoji into both sides."""
    return _insert(source, target, "".join(rng.choices(_EMOJI, k=rng.choice((1, 1, 2)))), rng)


def placeholders(source: str, target: str, rng: Random) -> Pair:
    """Add placeholder symbols to a pair that has none, to teach the model to copy them.

    Without word alignments, a symbol's right place in the target is known only for a word that both
    sides share. So one symbol replaces such a word, or two symbols enclose that word or the whole
    sentence. Otherwise a symbol is inserted at the same relative position in both sides.
    """
    if _SYMBOL.search(source):
        return source, target
    marks = iter(SYMBOLS)
    for _ in range(rng.choice((1, 1, 2, 3))):
        words = [re.findall(r"\w{2,}", side) for side in (source, target)]
        shared = [word for word in words[0] if words[0].count(word) == words[1].count(word) == 1]
        kind, first, second = rng.random(), next(marks), next(marks)
        if shared and kind < 0.7:
            word = rng.choice(shared)
            new = first if kind < 0.3 else f"{first}{word}{second}"
            source, target = (re.sub(rf"\b{word}\b", new, side) for side in (source, target))
        elif kind < 0.3 or kind > 0.9:
            source, target = (f"{first}{side}{second}" for side in (source, target))
        else:
            source, target = _insert(source, target, first, rng)
    numbering = str.maketrans(dict(zip(_SYMBOL.findall(source), SYMBOLS, strict=False)))
    return source.translate(numbering), target.translate(numbering)


def _insert(source: str, target: str, text: str, rng: Random) -> Pair:
    """Insert `text` into both sides: at the start, at the end, or at one relative position."""
    share = rng.choice((0.0, 1.0, 1.0, rng.random(), rng.random()))

    def into(line: str) -> str:
        words = words_in(line)
        words.insert(round(share * len(words)), text)
        return " ".join(words)

    return into(source), into(target)


# Recasing is applied before the alterations, so that inserted text such as a URL keeps its case.
RECASINGS = (titlecase, uppercase)
ALTERATIONS: tuple[Alteration, ...] = (typos, placeholders, numbers, urls, emoji)
