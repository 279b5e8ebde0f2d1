"""Saving, loading and averaging weights in safetensors files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from nmt.errors import UserError
from nmt.storage import replacing


def save_weights(weights: Mapping[str, Tensor], path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(
            safetensors.torch.save({name: tensor.cpu() for name, tensor in weights.items()})
        )


def load_weights(path: Path) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load_file(path)
    except SafetensorError as error:
        raise UserError(
            f"{path} is cut short or damaged ({error}). Copy it again, or run its experiment again."
        ) from None


def average_weights(paths: Sequence[Path]) -> dict[str, Tensor]:
    """The mean of each tensor, with one file in memory at a time."""
    total = {name: tensor.double() for name, tensor in load_weights(paths[0]).items()}
    for path in paths[1:]:
        for name, tensor in load_weights(path).items():
            total[name] += tensor
    return {name: (tensor / len(paths)).float() for name, tensor in total.items()}
