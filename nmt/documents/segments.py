"""A segment: a stretch of running text on its way to a translator, and back.

What comes back is not trusted. Whatever it does to the tags, the result has each of the source's
codes once, inside the same pair and between the same fences. Everything else in it is text.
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
    def __init__(self, pieces: list[Piece], place: str = "") -> None:
        self.pieces = pieces
        self.place = place
        """Where the segment is in its file, such as `line 12`."""
        before, items, after = _without_edges(with_tags(pieces))
        self.before, self.body, self.after = map(pieces_of, (before, items, after))
        """White space and markup around all the words are in `before` and `after`."""
        self._tags: dict[str, Tag] = {}
        self.text = "".join(self._written(items))
        """The body with numbered tags for its codes, which is what a translator is given."""

    @property
    def plain(self) -> str:
        """The words alone, with single spaces between them."""
        return " ".join(text_of(self.body).split())

    @property
    def has_words(self) -> bool:
        return has_letters(TAG.sub("", self.text))

    def restore(self, translation: str, flags: tuple[str, ...] = ()) -> Target:
        """Turn a translation of `text` into pieces, with its tags repaired and made codes again."""
        if translation == self.text:
            return Target(self.pieces, False, flags)
        translation = _LAYOUT.sub(
            lambda found: found[0] if found[0] in self.text else " ", _NOT_TEXT.sub("", translation)
        )
        if not TAG.sub("", translation).strip():
            return Target(self.pieces, False, (*flags, UNTRANSLATED))
        words, found = _without_tags(translation.strip())
        places = self._repaired(words, found)
        # A translator that has repaired a code has guessed its place too.
        placed = set() if REPAIRED in flags else {name for name, _ in found}
        if places != found and REPAIRED not in flags:
            flags = (*flags, REPAIRED)
        items = _spaces_outside(self._assembled(words, places, placed))
        if "  " not in self.text:  # some models write a space on both sides of each tag
            items = [_SPACES.sub(" ", item) if isinstance(item, str) else item for item in items]
        body = pieces_of(items)
        return Target(joined([*self.before, *body, *self.after]), True, flags)

    def _written(self, items: list[Item]) -> Iterator[str]:
        numbers: dict[Tag | None, int] = {}
        for index, item in enumerate(items):
            if isinstance(item, str):
                yield item
                continue
            closes = item.role is Role.CLOSE
            number = numbers.setdefault(item.partner if closes else item, len(numbers) + 1)
            name = f"<{'/' * closes}g{number}>" if item.partner else f"<x{number}/>"
            self._tags[name] = item
            if item.role is Role.BREAK:  # never at an edge
                left, right = items[index - 1], items[index + 1]
                name = " " * (not (isinstance(left, str) and left[-1].isspace())) + name
                name += " " * (not (isinstance(right, str) and right[0].isspace()))
            yield name

    def _repaired(self, words: str, found: list[tuple[str, int]]) -> list[tuple[str, int]]:
        """Each tag's name and offset in the words, in an order that the document can take."""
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
        if self._surroundings([name for name, _ in places]) == self._surroundings([*self._tags]):
            return places
        # The tags take the translation's offsets in the source's order, unless that empties a pair.
        offsets = {name: at for name, (_, at) in zip(self._tags, places, strict=True)}
        pairs = ((offsets[name], offsets[_closing(name)]) for name in offsets if name[1] == "g")
        is_sound = all(words[start:end].strip() for start, end in pairs)
        return list(offsets.items() if is_sound else self._guessed(words))

    def _guessed(self, words: str) -> Iterator[tuple[str, int]]:
        """Place each tag at the word that is as far through `words` as it is in the source."""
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

    def _surroundings(self, names: list[str]) -> dict[str, tuple[str, int]]:
        """For each tag, the innermost open pair and the number of fences before it."""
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
        """The words with the tags in them. `placed` names the tags that the model put in place."""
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
    """The translations of a document's segments. A segment without one stays as it is."""

    def __missing__(self, segment: Segment) -> Target:
        return Target(segment.pieces)

    @property
    def any_changed(self) -> bool:
        return any(target.is_changed for target in self.values())


def split_at_breaks(pieces: list[Piece], place: str) -> list[Segment]:
    """A paragraph's segments. A break ends one, unless the sentence goes on in lower case."""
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
    """The text around the tags, and each tag's name with its offset in that text."""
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
    """Takes from both ends what a translation cannot move, so that the model need not copy it."""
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
    """Whether the last tag comes after the end of the last sentence."""
    last, previous = body[-1], body[-2] if len(body) > 1 else ""
    is_single = isinstance(last, Tag) and not last.partner
    return is_single and isinstance(previous, str) and ends_sentence(previous)
