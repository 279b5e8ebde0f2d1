"""Inline codes: the markup inside a segment, such as a link or a footnote's mark."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Role(Enum):
    """What a code does in a sentence, which decides how far a translation may move it."""

    OPEN = auto()
    CLOSE = auto()
    WORD = auto()
    """Is read as part of the sentence, as inline code and pictures are."""
    MARK = auto()
    """Is not seen, as a comment or deleted text is not."""
    FENCE = auto()
    """Is not seen, and no code may cross it. A tag that closes in a later paragraph is one."""
    BREAK = auto()
    """Separates words, as a line break and a tab do."""


@dataclass(frozen=True, eq=False)
class Code:
    role: Role
    markup: Any
    """Whatever the format needs to write the code again."""
    name: Hashable = None
    """A code that closes belongs to the nearest open one of the same name."""


Piece = str | Code


def pairs_in(pieces: Sequence[Piece]) -> dict[int, int]:
    """Map the index of each code that opens a well-nested pair to that of its partner."""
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
    """The same pieces with no empty text, and with neighbouring texts as one."""
    result: list[Piece] = []
    texts: list[str] = []
    for piece in (*pieces, None):
        if isinstance(piece, str):
            texts.append(piece)
            continue
        result += filter(None, ("".join(texts), piece))
        texts = []
    return result
