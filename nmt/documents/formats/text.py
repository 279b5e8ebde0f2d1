"""Plain text. A hard-wrapped paragraph is translated as a whole, and rewrapped to as many lines."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from nmt.documents.codes import Piece
from nmt.documents.document import Document
from nmt.documents.layout import spread
from nmt.documents.scripts import ends_sentence, space_between
from nmt.documents.segments import Segment, Targets
from nmt.documents.tags import has_letters
from nmt.documents.templates import Slot, Template, fill, segments_in, written

_LINE = re.compile(
    r"(\s*+(?:(?:[-*+•◦▪>]++|\d{1,3}[.)]|\(?(?:\d{1,3}|[a-z])\))[ \t]++)?)([^\r\n]*)"
)
_WRAPPING_WIDTHS = range(45, 133)


class _Line(NamedTuple):
    before: str
    """What precedes the text: a line ending, blank lines, the indent, and a bullet or `>`."""
    text: str
    number: int


class PlainText(Document):
    def _extract(self) -> list[Segment]:
        self._text = self.file.decode()
        self._template: Template = []
        for lines in _paragraphs(self._text.content):
            width = max(len(line.text) for line in lines)
            # Short lines without sentence-final punctuation are a list, an address or a signature.
            is_prose = width >= _WRAPPING_WIDTHS.start or _ends_prose(lines)
            runs = [[lines[0]]]
            for line, following in pairwise(lines):
                if not _continues(line, following, width, is_prose):
                    runs.append([])
                runs[-1].append(following)
            self._template += (part for run in runs for part in (run[0].before, _slot(run)))
        return list(segments_in(self._template))

    def merge(self, targets: Targets) -> bytes:
        if not targets.any_changed:
            return self.file.data
        return self._text.encode(fill(self._template, targets))


def _paragraphs(content: str) -> Iterator[list[_Line]]:
    lines, number, paragraph = [], 1, 0
    for before, text in _LINE.findall(content):
        ends = before.count("\n") or before.count("\r")
        number, paragraph = number + ends, paragraph + (ends > 1)
        lines.append((paragraph, _Line(before, text, number)))
    return ([line for _, line in group] for _, group in groupby(lines, lambda pair: pair[0]))


def _ends_prose(lines: list[_Line]) -> bool:
    return any(
        ends_sentence(line.text) or line.text.rstrip()[-1:] in (":", ";") for line in lines[1:]
    )


def _continues(line: _Line, following: _Line, width: int, is_prose: bool) -> bool:
    """Whether `following` continues the sentence of `line`, rather than starting a new one."""
    bullet = following.before.strip()
    if bullet and not (bullet[0] == ">" and bullet == line.before.strip()):
        return False
    if ends_sentence(line.text) or "\t" in line.text + following.text:
        return False
    if not (has_letters(line.text) and has_letters(following.text)):
        return False
    if not space_between(line.text, following.text):
        return len(line.text) >= max(20, width - 2)
    is_full = len(line.text) + len(following.text.split()[0]) + 5 > width
    if following.text[0].islower():
        return is_prose and (is_full or " " in line.text)
    return is_full and width in _WRAPPING_WIDTHS


def _slot(lines: list[_Line]) -> Slot:
    texts = [lines[0].text]
    for following in lines[1:]:
        texts[-1] = texts[-1].rstrip()
        texts += space_between(texts[-1], following.text), following.text
    original = lines[0].text + "".join(line.before + line.text for line in lines[1:])
    segment = Segment(["".join(texts)], f"line {lines[0].number}")
    return Slot(original, [segment], partial(_wrapped, lines))


def _wrapped(lines: list[_Line], pieces: list[Piece]) -> str:
    if len(lines) == 1:
        return written(pieces)
    first, *others = map(written, spread(pieces, [len(line.text) for line in lines]))
    return first + "".join(
        line.before + text for line, text in zip(lines[1:], others, strict=True) if text
    )
