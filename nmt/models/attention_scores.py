"""Attention score functions: how a recurrent decoder's state s scores an encoder output h."""

import torch
from torch import Tensor, nn


class Dot(nn.Module):
    """sᵀh (Luong et al. 2015)."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def keys(self, encoded: Tensor) -> Tensor:
        """Precompute the part of the score that depends only on `encoded` [B, S, D]."""
        return encoded

    def forward(self, states: Tensor, keys: Tensor) -> Tensor:
        """From `states` [B, K, D] to scores [B, K, S]."""
        return states @ keys.mT


class General(Dot):
    """sᵀWh."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.key = nn.Linear(width, width, bias=False)

    def keys(self, encoded: Tensor) -> Tensor:
        return self.key(encoded)


class ScaledGeneral(General):
    """g sᵀWh, with a learnt g."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.gain = nn.Parameter(torch.ones(1))

    def keys(self, encoded: Tensor) -> Tensor:
        return self.gain * self.key(encoded)


class Additive(General):
    """vᵀtanh(W₁h + W₂s) (Bahdanau et al. 2015)."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.query = nn.Linear(width, width, bias=False)
        self.direction = nn.Parameter(torch.randn(width) * width**-0.5)

    def forward(self, states: Tensor, keys: Tensor) -> Tensor:
        return (self.query(states)[:, :, None] + keys[:, None]).tanh() @ self.vector()

    def vector(self) -> Tensor:
        return self.direction


class NormedAdditive(Additive):
    """g vᵀtanh(W₁h + W₂s + b) ÷ ‖v‖."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.gain = nn.Parameter(torch.ones(1))
        self.bias = nn.Parameter(torch.zeros(width))

    def keys(self, encoded: Tensor) -> Tensor:
        return self.key(encoded) + self.bias

    def vector(self) -> Tensor:
        return self.gain * self.direction / self.direction.norm()


ATTENTION_SCORES: dict[str, type[Dot]] = {
    "dot": Dot,
    "general": General,
    "scaled_general": ScaledGeneral,
    "additive": Additive,
    "normed_additive": NormedAdditive,
}
