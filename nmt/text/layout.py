"""Splitting a text into sentences, and putting their translations back into its layout.

The layout is the white space at the text's edges and between its sentences, and its line breaks.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nmt.text.code_syntax import find_codes, positions_inside
from nmt.text.sentences import sentence_spans, space_in

_LINE_BREAK = re.compile(r"(?<!\s)\s*?[\n\r\u2028\u2029]\s*+")
_SPACE = re.compile(r"\s+")
_ENDS_A_LINE = re.compile(r"""[.!?:;。！？：।؟…>]["'”’»)\]]*$""")
_STARTS_AN_ITEM = re.compile(r"[-*•–+#|]|\(?\w{1,2}[.)] |\S+:\s")
_FULL_LINE = 50  # a line of at least this many characters has probably been wrapped


@dataclass(frozen=True)
class _Sentence:
    text: str
    breaks: list[tuple[float, str]]
    """Each line break in the sentence: its relative position from 0 to 1, and its white space."""
    after: str
    """The white space that follows the sentence."""


class Layout:
    """A text's sentences and the white space around them. A hard-wrapped sentence stays whole."""

    def __init__(
        self, text: str, language: str, protect: Sequence[str] = (), is_whole: bool = False
    ) -> None:
        """Split `text` into sentences, or with `is_whole`, treat it as one sentence.

        `protect` lists regular expressions for further inline codes. No code is split.
        """
        self._protect = protect
        self._before = text[: len(text) - len(text.lstrip())]
        spans = [(len(self._before), len(text.rstrip()))]
        if not is_whole:
            spans = [
                (offset + start, offset + end)
                for offset, paragraph in _paragraphs(text, protect)
                for start, end in sentence_spans(paragraph, language, protect)
            ]
        starts = [*(start for start, _ in spans[1:]), len(text)]
        self._sentences = [
            _unwrapped(text[start:end], text[end:following], language, protect)
            for (start, end), following in zip(spans, starts, strict=False)
        ]

    @property
    def sentences(self) -> list[str]:
        return [sentence.text for sentence in self._sentences]

    def filled(self, translations: Iterable[str], language: str) -> str:
        """The text with these translations in place of its sentences."""
        parts = [self._before]
        for sentence, translation in zip(self._sentences, translations, strict=True):
            is_plain = sentence.after in ("", " ") and sentence is not self._sentences[-1]
            after = space_in(language) if is_plain else sentence.after
            parts += _wrapped(translation, sentence.breaks, language, self._protect), after
        return "".join(parts)


def _breaks_in(text: str, protect: Sequence[str]) -> list[re.Match[str]]:
    """The line breaks with the spaces around them, apart from those inside a code."""
    if not (breaks := [*_LINE_BREAK.finditer(text)]):
        return []
    inside = {place for span in find_codes(text, protect) for place in range(*span)}
    return [found for found in breaks if found.start() not in inside]


def _paragraphs(text: str, protect: Sequence[str]) -> list[tuple[int, str]]:
    """Split the text at line breaks, except inside a sentence. Each part comes with its offset."""
    breaks, paragraphs, start = _breaks_in(text, protect), [], 0
    for index, found in enumerate(breaks):
        line = text[breaks[index - 1].end() if index else 0 : found.start()]
        following = text[found.end() : found.end() + 30]
        if len(f".{found[0]}.".splitlines()) > 2 or not _is_soft_wrap(line, following):
            paragraphs.append((start, text[start : found.start()]))
            start = found.end()
    return [*paragraphs, (start, text[start:])]


def _is_soft_wrap(line: str, following: str) -> bool:
    """Whether the break between `line` and `following` is in the middle of a sentence."""
    if not following or _ENDS_A_LINE.search(line[-9:]) or _STARTS_AN_ITEM.match(following):
        return False
    return len(line) >= _FULL_LINE or (following[0].islower() and " " in line.strip())


def _unwrapped(text: str, after: str, language: str, protect: Sequence[str]) -> _Sentence:
    """Join a sentence's lines, and record where its line breaks were."""
    breaks, lines, start = _breaks_in(text, protect), [], 0
    for found in breaks:
        lines.append(text[start : found.start()])
        start = found.end()
    places = [(found.start() / len(text), found[0]) for found in breaks]
    return _Sentence(space_in(language).join([*lines, text[start:]]), places, after)


def _wrapped(
    text: str, breaks: list[tuple[float, str]], language: str, protect: Sequence[str]
) -> str:
    """Insert the source's line breaks into a translation.

    Each goes between words and outside codes, near the relative position that it had in the source.
    """
    if not breaks:
        return text
    inside = positions_inside(find_codes(text, protect))
    gaps = [gap.span() for gap in _SPACE.finditer(text) if gap[0] == " "]
    if not space_in(language):
        gaps += (gap.span() for gap in re.finditer(r"(?<=\w)(?=[^\W\x00-\u024f])", text))
    gaps = sorted(gap for gap in gaps if gap[0] not in inside)
    gaps += [(len(text), len(text))] * (len(breaks) - len(gaps))
    parts, passed, first = list[str](), 0, 0
    for index, (share, space) in enumerate(breaks):
        last, place = len(gaps) - len(breaks) + index, round(share * len(text))
        later = bisect_left(gaps, (place, place), first, last)
        _, chosen = min((abs(gaps[i][0] - place), i) for i in (max(first, later - 1), later))
        parts += text[passed : gaps[chosen][0]], space
        passed, first = gaps[chosen][1], chosen + 1
    return "".join(parts) + text[passed:]
