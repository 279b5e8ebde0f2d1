"""Building a network from the description that a model folder stores."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from nmt.architectures import FAMILIES
from nmt.errors import UserError
from nmt.models.combined import Combined
from nmt.models.interface import Seq2Seq

Architecture = dict[str, Any]
"""A network's description: its family's `name`, such as `transformer`, and the fields of that
family's shape class, such as `TransformerShape`."""


def build_network(architecture: Architecture, source_tokens: Sequence[str]) -> Seq2Seq:
    """Build the network with random weights."""
    shape = dict(architecture)
    name = shape.pop("name")
    if name == "combined":
        members = [build_network(member, source_tokens) for member in shape["members"]]
        return Combined(members, shape["method"], shape["width"])
    if name not in FAMILIES:
        raise UserError(f"This version of nmt has no architecture {name!r}. Upgrade nmt.")
    return import_module(f"nmt.models.{name}").build(shape, source_tokens)


def with_dropout(architecture: Architecture, dropout: float) -> Architecture:
    if "members" in architecture:
        return architecture | {
            "members": [with_dropout(m, dropout) for m in architecture["members"]]
        }
    return architecture | {"dropout": dropout}
