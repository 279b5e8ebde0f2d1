"""Inline codes: the markup inside a segment, such as a link or a footnote marker."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Role(Enum):
    """The kind of an inline code, which determines where a translation may place it."""

    OPEN = auto()
    """Starts a span, as `<b>` does."""
    CLOSE = auto()
    """Ends a span, as `</b>` does."""
    WORD = auto()
    """Visible content that acts as a word of the sentence, such as inline code or an image."""
    MARK = auto()
    """Invisible content, such as a comment or deleted text."""
    FENCE = auto()
    """An invisible code that no other code may move past in a translation. An example is an opening
    tag that is closed in a later paragraph."""
    BREAK = auto()
    """Separates words, as a line break or a tab does."""


@dataclass(frozen=True, eq=False)
class Code:
    role: Role
    markup: Any
    """The format's own representation of the code, from which the format writes it back."""
    name: Hashable = None
    """Used to pair codes: a closing code matches the nearest open code with the same name."""


Piece = str | Code


def pairs_in(pieces: Sequence[Piece]) -> dict[int, int]:
    """Map the index of each well-nested pair's opening code to that of its closing code."""
    pairs, stack, open_names = {}, [], Counter[Hashable]()
    for index, piece in enumerate(pieces):
        if has_role(piece, Role.OPEN):
            assert isinstance(piece, Code)
            stack.append((index, piece.name))
            open_names[piece.name] += 1
        elif isinstance(piece, Code) and piece.role is Role.CLOSE:
            while open_names[piece.name]:
                start, name = stack.pop()
                open_names[name] -= 1
                if name == piece.name:
                    pairs[start] = index
                    break
    return pairs


def has_role(piece: object, *roles: Role) -> bool:
    return isinstance(piece, Code) and piece.role in roles


def text_of(pieces: Iterable[Piece]) -> str:
    """The text without its codes, with a space for each break."""
    return "".join(p if isinstance(p, str) else " " * (p.role is Role.BREAK) for p in pieces)


def joined(pieces: Iterable[Piece]) -> list[Piece]:
    """The pieces with adjacent strings concatenated and empty strings removed."""
    result: list[Piece] = []
    texts: list[str] = []
    for piece in (*pieces, None):
        if isinstance(piece, str):
            texts.append(piece)
            continue
        result += filter(None, ("".join(texts), piece))
        texts = []
    return result
