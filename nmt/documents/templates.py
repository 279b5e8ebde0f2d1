"""Templates: a text file as a list of fixed strings and of slots for translatable text.

Only slots whose text has changed are rewritten, so the rest of the file keeps every character.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from nmt.documents.codes import Code, Piece, Role
from nmt.documents.segments import Segment, Targets


@dataclass
class Slot:
    """A span of the file that contains text to translate."""

    original: str
    """The span as it is in the file. It is written back if no segment changes."""
    segments: list[Segment]
    """The segments of the span. The `markup` of each of their codes must be a `Template`, because a
    code can contain translatable text itself, such as an image's `alt`."""
    write: Callable[[list[Piece]], str]
    """Converts the translated pieces to the format's syntax, escaping the text. By then, the
    `markup` of each code is a string. `written` is the simplest such function."""


Template = list[str | Slot]


def literal(role: Role, markup: str, name: str | None = None) -> Code:
    """Make a code whose markup has nothing to translate."""
    return Code(role, [markup], name)


def written(pieces: Iterable[Piece], escape: Callable[[str], str] = str) -> str:
    """Join pieces into a string: text goes through `escape`, and a code becomes its markup."""
    return "".join(escape(piece) if isinstance(piece, str) else piece.markup for piece in pieces)


def segments_in(template: Template) -> Iterator[Segment]:
    """Yield all segments of a template, including those nested inside codes."""
    for slot in template:
        for segment in () if isinstance(slot, str) else slot.segments:
            yield segment
            for piece in segment.pieces:
                if isinstance(piece, Code):
                    yield from segments_in(piece.markup)


def fill(template: Template, targets: Targets) -> str:
    """Render a template with the translations in its slots."""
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
