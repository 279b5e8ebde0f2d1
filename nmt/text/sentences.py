"""Splitting running text into sentences, with sentencex and some corrections to it."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import regex
from sentencex import segment

from nmt.languages import base_language
from nmt.text.code_syntax import Span, find_codes, positions_inside

_WITHOUT_SPACES = ("zh", "yue", "ja")
# Quotation marks and brackets are hidden from sentencex, which would keep a whole quotation as one
# sentence. A model would then translate only one of the quotation's sentences.
_ENCLOSING = re.compile(r"""["“”„«»‹›「」『』()（）\[\]]|(?<!\w)['‘‚]|['’](?!\w)""")
_CLOSING = re.compile(r"""(?:["“”«»›」』)）\]'’]|</[^<>]*>|\s»(?!\w))*""")
_CLOSING_UNSPACED = re.compile(r"(?:[”」』)）\]’]|</[^<>]*>)*")
_FURTHER_ENDS = {"km": r"[។៕]", "el": r"[;\u037e](?=\s)"}
_ORDINALS_WITH_A_POINT = (
    *("bs", "cs", "da", "de", "et", "fi", "hr", "hu"),
    *("is", "lv", "no", "pl", "sk", "sl", "sr", "tr"),
)
# Abbreviations that many languages share. Before a number, none of them ends a sentence.
_BEFORE_NUMBERS = (
    *("approx", "aprox", "art", "ca", "cap", "env", "fig", "max", "máx", "min", "mín"),
    *("no", "nr", "núm", "p", "pág", "pp", "tel", "vol"),
    *("abb", "ch", "chap", "eq", "eqs", "figs", "kap", "ref", "sec", "sect", "tab", "ver"),
)
# Abbreviations that Moses's lists lack. A name or a noun follows them, and they end no sentence.
_FURTHER_ABBREVIATIONS = {
    "de": "engl frz franz lat dt ital span griech russ chin jap inkl exkl zzgl abzgl gem bzgl "
    "einschl ehem insb insbes bspw lt entspr allg urspr eigtl",
    "en": "incl excl esp viz resp approx",
    "es": "ingl lat incl aprox",
    "fr": "angl lat incl env",
    "it": "ingl lat incl",
    "nl": "Eng incl excl",
    "pl": "ang niem łac",
    "pt": "ingl lat incl",
    "ru": "англ нем лат",
}
_LAST_WORD = re.compile(r"(\w+)\.$")
_OPENS_A_GLOSS = regex.compile(r"[(\[]\p{Ll}{1,7}\. $")  # as in: Speicher (engl. memory)
_LIST_NUMBER = re.compile(r"(?:\d{1,2}\.)+")  # as in: 2.1. Open the app.
_NEXT_LETTER = re.compile(r"\W*(\w)")


def split_sentences(paragraph: str, language: str) -> list[str]:
    return [paragraph[start:end] for start, end in sentence_spans(paragraph, language)]


def sentence_spans(paragraph: str, language: str, protect: Sequence[str] = ()) -> list[Span]:
    """The start and end of each sentence, without surrounding space. No inline code is split.

    A closing tag, quotation mark or bracket stays with the sentence before it.
    """
    language, codes = base_language(language), find_codes(paragraph, protect)
    plain, ends, end = _without_markup(paragraph, codes), [], 0
    for sentence in filter(None, map(str.strip, segment(language, plain))):
        if (start := plain.find(sentence, end)) >= 0:
            ends.append(end := start + len(sentence))
    if language in _FURTHER_ENDS:
        ends += (found.end() for found in re.finditer(_FURTHER_ENDS[language], plain))
    closing = _CLOSING_UNSPACED if language in _WITHOUT_SPACES else _CLOSING
    inside = positions_inside(codes)
    cuts = {
        found.end()
        for end in ends
        if _ends_a_sentence(plain, end, language)
        and not _OPENS_A_GLOSS.search(paragraph, max(0, end - 9), end + 1)
        and (found := closing.match(paragraph, end))
        and found.end() not in inside
    }
    spans: list[Span] = []
    for start, end in pairwise(sorted({0, *cuts, len(paragraph)})):
        if not (text := paragraph[start:end]).strip():
            continue
        first = end - len(text.lstrip())
        if spans and _LIST_NUMBER.fullmatch(paragraph, *spans[-1]):
            first = spans.pop()[0]
        spans.append((first, start + len(text.rstrip())))
    return spans


def space_in(language: str) -> str:
    """The separator between two sentences: a space, or nothing in Chinese and Japanese."""
    return "" if base_language(language) in _WITHOUT_SPACES else " "


def _without_markup(paragraph: str, codes: list[Span]) -> str:
    """The paragraph as the splitter should see it, with every character at its original offset.

    Tags, quotation marks and brackets become spaces. Other codes become dummy words such as `X00`.
    """
    characters = list(paragraph)
    for start, end in codes:
        characters[start:end] = (" " if paragraph[start] == "<" else "0") * (end - start)
        characters[start] = characters[start].replace("0", "X")
    return re.sub(r"\s", " ", _ENCLOSING.sub(" ", "".join(characters)))


def _ends_a_sentence(plain: str, end: int, language: str) -> bool:
    """Whether the sentence boundary that sentencex found at `end` is a real one.

    It is rejected if it follows an abbreviation or an ordinal number, or if no words follow it.
    """
    if not (following := _NEXT_LETTER.match(plain, end)):
        return False
    if following[1].islower() and plain[end : end + 2] == "  ":  # as in: "Why?" he asked.
        return False
    if not (last := _LAST_WORD.search(plain[max(0, end - 30) : end])):
        return True
    if last[1].isdecimal():
        has_ordinals = language in _ORDINALS_WITH_A_POINT
        return not (has_ordinals and (len(last[1]) < 3 or following[1].islower()))
    if following[1].isdecimal() and last[1].lower() in _BEFORE_NUMBERS:
        return False
    return last[1] not in _abbreviations(language)


@cache
def _abbreviations(language: str) -> frozenset[str]:
    """The words after which a full stop does not end a sentence: Moses's non-breaking prefixes."""
    from sacremoses.corpus import NonbreakingPrefixes

    lists = NonbreakingPrefixes()
    known = lists.words(language) if language in lists.available_langs else ()
    return frozenset((*known, *_FURTHER_ABBREVIATIONS.get(language, "").split()))
