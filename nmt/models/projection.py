"""Casts and pads the output layer's weights once, for use in many matrix products."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from nmt.precision import product_type

# A GPU's fastest matrix products need the rows of logits to be aligned in memory.
_ALIGNMENT = {"cpu": 1, "cuda": 64}


def aligned(weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """Copies of `weight` [V, D] and `bias` [V] in the compute type, with V padded for the device.

    The added tokens have logits of -inf, so they change no probability. They are never saved.
    """
    dtype, extra = product_type(weight), -len(weight) % _ALIGNMENT[weight.device.type]
    weight, bias = weight.to(dtype), bias.to(dtype)
    if not extra:
        return weight, bias
    return pad(weight, (0, 0, 0, extra)), pad(bias, (0, extra), value=-torch.inf)
