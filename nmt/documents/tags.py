"""Replacing inline codes by numbered tags: `<g1>…</g1>` for a pair, and `<x2/>` for a single code.

A model translates better with fewer tags, so adjacent codes share one tag where possible.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import regex

from nmt.documents.codes import Piece, Role, has_role, joined, pairs_in

TAG = re.compile(r"(</?g\d+>|<x\d+/>)")
_LETTERS = regex.compile(r"[\p{L}\p{M}]*")
# When single tags are merged, the result takes the role that comes later in this list.
_PRECEDENCE = [Role.MARK, Role.WORD, Role.FENCE, Role.BREAK]


@dataclass(eq=False)
class Tag:
    """One placeholder in a segment's text, which replaces one or more adjacent codes."""

    role: Role
    pieces: list[Piece]
    """The codes that the tag stands for, with any text between them that needs no translation."""
    partner: "Tag | None" = None
    """The other tag of an opening and closing pair."""

    @cached_property
    def is_fence(self) -> bool:
        """Whether other tags must not move past this one: it is a fence, or a break that holds one.

        The result is cached, so read it only after the tags have been merged.
        """
        return self.role is Role.FENCE or (self.role is Role.BREAK and _has_fence(self.pieces))


Item = str | Tag


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def with_tags(pieces: list[Piece]) -> list[Item]:
    """Convert pieces to text and tags, using as few tags as possible."""
    return _outside_words(_merged(_grouped(joined(pieces))))


def pieces_of(items: list[Item]) -> list[Piece]:
    """Replace each tag by the inline codes and text that it stands for. Undoes `with_tags`."""
    return joined(p for item in items for p in ([item] if isinstance(item, str) else item.pieces))


def _grouped(pieces: list[Piece]) -> Iterator[Item]:
    """Yield the text, and a tag for each code. A pair around no letters becomes one single tag."""
    pairs = pairs_in(pieces)
    texts_before = [0, *accumulate(isinstance(p, str) and has_letters(p) for p in pieces)]
    closing: dict[int, Tag] = {}
    index = 0
    while index < len(pieces):
        piece, end = pieces[index], pairs.get(index)
        if isinstance(piece, str):
            # Text that looks like a tag is wrapped in a real tag, so that it comes back as text.
            for number, part in enumerate(TAG.split(piece)):
                if part:
                    yield Tag(Role.WORD, [part]) if number % 2 else part
        elif index in closing:
            yield closing[index]
        elif end is None:
            yield Tag(Role.FENCE if piece.role in (Role.OPEN, Role.CLOSE) else piece.role, [piece])
        elif texts_before[end] == texts_before[index]:
            yield Tag(_role_of_pair(pieces[index + 1 : end]), pieces[index : end + 1])
            index = end
        else:
            opening = Tag(Role.OPEN, [piece])
            opening.partner = closing[end] = Tag(Role.CLOSE, [pieces[end]], opening)
            yield opening
        index += 1


def _role_of_pair(inner: list[Piece]) -> Role:
    if any(p.strip() if isinstance(p, str) else p.role is Role.WORD for p in inner):
        return Role.WORD
    if any(isinstance(p, str) or has_role(p, Role.BREAK) for p in inner):
        return Role.BREAK
    return Role.FENCE if _has_fence(inner) else Role.MARK


def _has_fence(pieces: list[Piece]) -> bool:
    """Whether the pieces contain a fence. An unpaired opening or closing code counts as one."""
    codes = sum(has_role(piece, Role.FENCE, Role.OPEN, Role.CLOSE) for piece in pieces)
    return codes > 2 * len(pairs_in(pieces))


def _merged(items: Iterator[Item]) -> list[Item]:
    """Merge adjacent tags wherever a translation has no reason to put a word between them."""
    merged: list[Item] = []
    opened_within: dict[Tag, Tag] = {}  # maps an opening tag to the opening tag directly before it
    absorbed: set[Tag] = set()
    for item in items:
        last = merged[-1] if merged else ""
        if isinstance(item, str) or isinstance(last, str):
            merged.append(item)
        elif item.role in _PRECEDENCE and last.role in _PRECEDENCE:
            if {item.role, last.role} == {Role.WORD, Role.BREAK}:
                merged.append(item)
                continue
            last.role = max(last.role, item.role, key=_PRECEDENCE.index)
            last.pieces += item.pieces
        elif last.role is Role.OPEN and item.role is Role.MARK:
            last.pieces += item.pieces
        elif last.role is Role.MARK and item.role is Role.CLOSE:
            item.pieces[:0] = last.pieces
            merged[-1] = item
        elif (
            last.role is item.role is Role.CLOSE
            and last.partner
            and item.partner
            and opened_within.get(last.partner) is item.partner
        ):
            item.partner.pieces += last.partner.pieces
            absorbed.add(last.partner)
            item.pieces[:0] = last.pieces
            merged[-1] = item
        else:
            if last.role is item.role is Role.OPEN:
                opened_within[item] = last
            merged.append(item)
    return [item for item in merged if item not in absorbed]


def _outside_words(items: list[Item]) -> list[Item]:
    """Move invisible tags, such as a DOCX bookmark's, from inside a word to its end."""
    result: list[Item] = []
    waiting: list[Item] = []
    for item in items:
        last = result[-1] if result else ""
        if isinstance(item, Tag) and item.role is Role.MARK:
            if isinstance(last, str) and last[-1:].isalpha():
                waiting.append(item)
                continue
        elif isinstance(item, str) and waiting:
            rest = _LETTERS.match(item)
            assert rest
            result += filter(None, [rest[0]])
            if not (item := item[rest.end() :]):
                continue
        result += [*waiting, item]
        waiting = []
    return result + waiting
