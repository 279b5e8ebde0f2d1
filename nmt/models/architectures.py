"""From the description in a model folder to a network."""

from collections.abc import Sequence
from typing import Any

from nmt.errors import UserError
from nmt.models.combined import Combined
from nmt.models.interface import Seq2Seq
from nmt.models.recurrent import Recurrent, RecurrentShape
from nmt.models.transformer import Transformer, TransformerShape

Architecture = dict[str, Any]
"""`name`, and the fields of that family's shape."""


def build_network(architecture: Architecture, source_tokens: Sequence[str]) -> Seq2Seq:
    """With fresh weights."""
    shape = dict(architecture)
    match shape.pop("name"):
        case "transformer":
            return Transformer(TransformerShape(**shape), source_tokens)
        case "recurrent":
            return Recurrent(RecurrentShape(**shape), source_tokens)
        case "combined":
            members = [build_network(member, source_tokens) for member in shape["members"]]
            return Combined(members, shape["method"], shape["width"])
        case name:
            raise UserError(f"This nmt does not know the architecture {name!r}. Upgrade nmt.")


def with_dropout(architecture: Architecture, dropout: float) -> Architecture:
    if "members" in architecture:
        return architecture | {
            "members": [with_dropout(m, dropout) for m in architecture["members"]]
        }
    return architecture | {"dropout": dropout}
