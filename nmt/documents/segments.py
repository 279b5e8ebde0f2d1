"""Segments: the text that is sent to a translator, and how its codes are restored afterwards.

A translator may drop, repeat, invent or reorder tags. `Segment.restore` repairs that, so that the
result has each of the source's codes exactly once, inside the same pair and between the same fences
(see `Role.FENCE`). The rest of the translation is treated as plain text, never as markup.
"""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from nmt.documents.codes import Piece, Role, has_role, joined, text_of
from nmt.documents.scripts import ends_sentence, word_starts
from nmt.documents.tags import TAG, Item, Tag, has_letters, pieces_of, with_tags

REPAIRED, UNTRANSLATED = "repaired_code", "untranslated"

_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff\ufffe\uffff]")
_LAYOUT = re.compile(r"[\t-\r\x1c-\x1f\x85\u2028\u2029]")
_SPACES = re.compile(" {2,}")
_EDGE_ROLES = (Role.MARK, Role.FENCE, Role.BREAK)


@dataclass(frozen=True)
class Target:
    """A segment's translation, with the codes in place."""

    pieces: list[Piece]
    is_changed: bool = False
    flags: tuple[str, ...] = ()


class Segment:
    """A run of text that is translated as a whole, such as a paragraph or a table cell."""

    def __init__(self, pieces: list[Piece], place: str = "") -> None:
        self.pieces = pieces
        self.place = place
        """Where the segment is in its file, such as `line 12`."""
        before, items, after = _without_edges(with_tags(pieces))
        self.before, self.body, self.after = map(pieces_of, (before, items, after))
        """`body` is translated. `before` and `after` hold the white space and markup around it."""
        self._tags: dict[str, Tag] = {}
        self.text = "".join(self._written(items))
        """The text that the translator receives: `body`, with numbered tags for its codes."""

    @property
    def plain(self) -> str:
        """The text without codes, and with single spaces between words."""
        return " ".join(text_of(self.body).split())

    @property
    def has_words(self) -> bool:
        return has_letters(TAG.sub("", self.text))

    def restore(self, translation: str, flags: tuple[str, ...] = ()) -> Target:
        """Make a `Target` from a translation of `text`: repair its tags, and put the codes back."""
        if translation == self.text:
            return Target(self.pieces, False, flags)
        translation = _LAYOUT.sub(
            lambda found: found[0] if found[0] in self.text else " ", _NOT_TEXT.sub("", translation)
        )
        if not TAG.sub("", translation).strip():
            return Target(self.pieces, False, (*flags, UNTRANSLATED))
        words, found = _without_tags(translation.strip())
        places = self._repaired(words, found)
        # If the translator itself had to repair a code, the positions of its tags are guesses too.
        placed = set() if REPAIRED in flags else {name for name, _ in found}
        if places != found and REPAIRED not in flags:
            flags = (*flags, REPAIRED)
        items = _spaces_outside(self._assembled(words, places, placed))
        if "  " not in self.text:  # some models write a space on both sides of each tag
            items = [_SPACES.sub(" ", item) if isinstance(item, str) else item for item in items]
        body = pieces_of(items)
        return Target(joined([*self.before, *body, *self.after]), True, flags)

    def _written(self, items: list[Item]) -> Iterator[str]:
        """Yield the text with numbered tags, and record each tag by name in `self._tags`."""
        numbers: dict[Tag | None, int] = {}
        for index, item in enumerate(items):
            if isinstance(item, str):
                yield item
                continue
            closes = item.role is Role.CLOSE
            number = numbers.setdefault(item.partner if closes else item, len(numbers) + 1)
            name = f"<{'/' * closes}g{number}>" if item.partner else f"<x{number}/>"
            self._tags[name] = item
            if item.role is Role.BREAK:  # a break is never the first or last item
                left, right = items[index - 1], items[index + 1]
                name = " " * (not (isinstance(left, str) and left[-1].isspace())) + name
                name += " " * (not (isinstance(right, str) and right[0].isspace()))
            yield name

    def _repaired(self, words: str, found: list[tuple[str, int]]) -> list[tuple[str, int]]:
        """Return the name and offset in `words` of every source tag, in a validly nested order.

        `found` lists the tags that the translation has. Missing or misplaced ones are guessed.
        """
        offsets: dict[str, int] = {}
        for name, offset in found:
            if name in self._tags:
                offsets.setdefault(name, offset)
        for name, tag in self._tags.items():
            if tag.role is Role.OPEN:
                start, end = offsets.get(name), offsets.get(_closing(name))
                if start is None or end is None or not words[start:end].strip():
                    offsets.pop(name, None)
                    offsets.pop(_closing(name), None)
            elif tag.role is Role.BREAK and not 0 < offsets.get(name, 0) < len(words):
                offsets.pop(name, None)
        if len(offsets) < len(self._tags):
            offsets |= {name: at for name, at in self._guessed(words) if name not in offsets}
        places = sorted(offsets.items(), key=lambda place: place[1])
        if self._nesting([name for name, _ in places]) == self._nesting([*self._tags]):
            return places
        # The nesting is invalid. Keep the translation's offsets but assign them to the tags in
        # source order. If that leaves a pair empty, guess all positions.
        offsets = {name: at for name, (_, at) in zip(self._tags, places, strict=True)}
        pairs = ((offsets[name], offsets[_closing(name)]) for name in offsets if name[1] == "g")
        is_valid = all(words[start:end].strip() for start, end in pairs)
        return list(offsets.items() if is_valid else self._guessed(words))

    def _guessed(self, words: str) -> Iterator[tuple[str, int]]:
        """Place each tag at the word boundary nearest to its relative position in the source."""
        source, places = _without_tags(self.text)
        starts, opened, previous = [0, *word_starts(words), len(words)], {}, 0
        end = len(starts) - 1
        for name, offset in places:
            share, role = offset * len(words) / len(source), self._tags[name].role
            later = min(bisect_left(starts, share, 1), end)
            index = later - (share - starts[later - 1] <= starts[later] - share)
            if role is Role.OPEN:
                index = opened[_closing(name)] = max(previous, min(index, end - 1))
            elif role is Role.CLOSE:
                index = max(index, min(opened[name] + 1, end))
            elif role is Role.BREAK:
                index = max(1, min(index, end - 1))
            previous = max(previous, index)
            yield name, starts[previous]

    def _nesting(self, names: list[str]) -> dict[str, tuple[str, int]]:
        """Map each tag to its innermost enclosing pair and the number of fences before it."""
        surroundings, stack, fences = {}, [""], 0
        for name in names:
            role = self._tags[name].role
            surroundings[name] = stack[-1], fences
            fences += self._tags[name].is_fence
            if role is Role.OPEN:
                stack.append(name)
            elif role is Role.CLOSE and len(stack) > 1:
                stack.pop()
        return surroundings

    def _assembled(self, words: str, places: list[tuple[str, int]], placed: set[str]) -> list[Item]:
        """Insert the tags into `words`. `placed` names the tags whose position the model chose."""
        texts = [words[a:b] for a, b in pairwise([0, *(at for _, at in places), len(words)])]
        items: list[Item] = []
        for index, (name, offset) in enumerate(places):
            tag = self._tags[name]
            if tag.role is Role.BREAK:
                texts[index : index + 2] = texts[index].rstrip(" "), texts[index + 1].lstrip(" ")
            elif tag.role is Role.WORD and name not in placed:  # keep it apart from its neighbours
                texts[index] += " " * words[max(0, offset - 1) : offset].isalnum()
                texts[index + 1] = " " * words[offset : offset + 1].isalnum() + texts[index + 1]
            items += texts[index], tag
        return [*items, texts[-1]]


class Targets(dict[Segment, Target]):
    """The translations of a document's segments. A segment without one keeps its source text."""

    def __missing__(self, segment: Segment) -> Target:
        return Target(segment.pieces)

    @property
    def any_changed(self) -> bool:
        return any(target.is_changed for target in self.values())


def split_at_breaks(pieces: list[Piece], place: str) -> list[Segment]:
    """Split a paragraph into segments at line breaks and tabs.

    There is no split where an unfinished sentence continues in lower case.
    """
    runs: list[list[Piece]] = [[]]
    last_break, last_text = None, ""
    for piece in pieces:
        if has_role(piece, Role.BREAK):
            last_break = len(runs[-1]) + 1
        elif isinstance(piece, str) and (words := piece.strip()):
            goes_on = words[0].islower() and has_letters(last_text) and not ends_sentence(last_text)
            if last_break is not None and not goes_on:
                runs[-1:] = runs[-1][:last_break], runs[-1][last_break:]
            last_break, last_text = None, words
        runs[-1].append(piece)
    return [Segment(run, place) for run in runs]


def _closing(name: str) -> str:
    return f"</{name[1:]}"


def _without_tags(text: str) -> tuple[str, list[tuple[str, int]]]:
    """Return the text with its tags removed, and each tag's name and offset in that text."""
    parts, places, offset = TAG.split(text), [], 0
    for before, name in zip(parts[::2], parts[1::2], strict=False):
        offset += len(before)
        places.append((name, offset))
    return "".join(parts[::2]), places


def _spaces_outside(items: list[Item]) -> list[Item]:
    """Move the spaces at the edges of a pair out of it: `<g1>a </g1>b` becomes `<g1>a</g1> b`."""
    result: list[Item] = []
    opening: list[Item] = []
    spaces = ""
    for item in filter(None, items):
        if isinstance(item, str):
            words, start = item.strip(" "), len(item) - len(item.lstrip(" "))
            spaces += item[:start]
            if words:
                result += spaces, *opening, words
                opening, spaces = [], item[start + len(words) :]
        elif item.role is Role.OPEN:
            opening.append(item)
        elif item.role is Role.CLOSE and not opening:
            result.append(item)
        else:
            result += spaces, *opening, item
            opening, spaces = [], ""
    return [*result, spaces]


def _without_edges(items: list[Item]) -> tuple[list[Item], list[Item], list[Item]]:
    """Split items into leading markup, body and trailing markup.

    The markup is white space, invisible tags, breaks, a final footnote marker, and pairs around the
    whole body. Its position does not depend on the translation, so the model does not see it.
    """
    before: list[Item] = []
    after: deque[Item] = deque()
    body = deque(filter(None, _spaces_outside(items)))
    while body:
        first, last = body[0], body[-1]
        if isinstance(first, str) and (words := first.lstrip()) != first:
            before.append(first[: len(first) - len(words)])
            body.popleft()
            body.extendleft(filter(None, [words]))
        elif isinstance(last, str) and (words := last.rstrip()) != last:
            after.appendleft(last[len(words) :])
            body.pop()
            body.extend(filter(None, [words]))
        elif isinstance(first, Tag) and first.role in _EDGE_ROLES:
            before.append(body.popleft())
        elif isinstance(last, Tag) and (last.role in _EDGE_ROLES or _is_footnote(body)):
            after.appendleft(body.pop())
        elif isinstance(first, Tag) and first.partner is last:
            before.append(body.popleft())
            after.appendleft(body.pop())
        else:
            break
    return before, [*body], [*after]


def _is_footnote(body: deque[Item]) -> bool:
    """Whether the body ends like a footnoted sentence: with an unpaired tag after its full stop."""
    last, previous = body[-1], body[-2] if len(body) > 1 else ""
    is_single = isinstance(last, Tag) and not last.partner
    return is_single and isinstance(previous, str) and ends_sentence(previous)
