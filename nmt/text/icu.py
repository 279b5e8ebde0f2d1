"""ICU messages that choose among branches, as in `{n, plural, one {# file} other {# files}}`.

The whole expression is called a frame, and is masked as one inline code of its sentence. Each
branch is translated separately, and then put back into the frame.
"""

import re
from collections.abc import Iterable

from nmt.text.code_syntax import ICU_HEAD, Span, find_codes
from nmt.text.placeholders import replace_spans

_HEAD = re.compile(ICU_HEAD)
_COUNT = "{#}"  # `#` stands for the number. In braces, it is an inline code.


def is_frame(code: str) -> bool:
    return bool(_HEAD.match(code))


def branches_of(frame: str) -> list[str]:
    """The text of each branch, ready to be translated."""
    branches = (frame[start:end] for start, end in _spans(frame))
    return [_outside_codes(branch, {"#": _COUNT}) for branch in branches]


def with_branches(frame: str, translations: Iterable[str]) -> str:
    """The frame with its branches replaced by `translations`, in the order of `branches_of`.

    Stray braces and `#` signs are removed from the translations, since they would break the
    message.
    """
    texts = (_outside_codes(text, {"{": None, "}": None, "#": None}) for text in translations)
    return replace_spans(frame, _spans(frame), lambda _: next(texts).replace(_COUNT, "#"))


def _spans(frame: str) -> list[Span]:
    """The start and end of each branch's text in the frame."""
    spans, depth, start = [], 0, 0
    for brace in re.finditer("[{}]", frame):
        depth += 1 if brace[0] == "{" else -1
        if (brace[0], depth) == ("{", 2):
            start = brace.end()
        elif (brace[0], depth) == ("}", 1):
            spans.append((start, brace.start()))
    return spans


def _outside_codes(text: str, changes: dict[str, str | None]) -> str:
    """Replace or delete the characters in `changes`, except inside inline codes."""
    edges = [0, *(edge for span in find_codes(text) for edge in span), len(text)]
    between, table = [*zip(edges[::2], edges[1::2], strict=True)], str.maketrans(changes)
    return replace_spans(text, between, lambda words: words.translate(table))
