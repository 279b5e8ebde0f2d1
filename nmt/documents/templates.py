"""A text file as a template: what stays as it is, and slots for what is translated.

Only a slot whose text changes is written anew, so the rest of the file keeps every character.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from nmt.documents.codes import Code, Piece, Role
from nmt.documents.segments import Segment, Targets


@dataclass
class Slot:
    """A stretch of the file that has text to translate."""

    original: str
    segments: list[Segment]
    """Each code in them has a template as its markup, since a picture's `alt` is translated."""
    write: Callable[[list[Piece]], str]
    """Escapes a translation for this place. It gets codes whose markup is a finished string."""


Template = list[str | Slot]


def literal(role: Role, markup: str, name: str | None = None) -> Code:
    """A code with nothing to translate inside it."""
    return Code(role, [markup], name)


def written(pieces: Iterable[Piece], escape: Callable[[str], str] = str) -> str:
    return "".join(escape(piece) if isinstance(piece, str) else piece.markup for piece in pieces)


def segments_in(template: Template) -> Iterator[Segment]:
    for slot in template:
        for segment in () if isinstance(slot, str) else slot.segments:
            yield segment
            for piece in segment.pieces:
                if isinstance(piece, Code):
                    yield from segments_in(piece.markup)


def fill(template: Template, targets: Targets) -> str:
    return "".join(part if isinstance(part, str) else _filled(part, targets) for part in template)


def _filled(slot: Slot, targets: Targets) -> str:
    if not any(targets[segment].is_changed for segment in segments_in([slot])):
        return slot.original
    return slot.write(
        [
            piece if isinstance(piece, str) else replace(piece, markup=fill(piece.markup, targets))
            for segment in slot.segments
            for piece in targets[segment].pieces
        ]
    )
