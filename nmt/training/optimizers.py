"""Which optimiser trains which parameters."""

from typing import Any

import torch

from nmt.models.interface import Seq2Seq
from nmt.training.muon import Muon
from nmt.training.workers import Workers

ADAM_BESIDE_MUON = 0.6  # of Muon's rate


class Optimizer:
    """The named optimiser for the hidden matrices, and Adam without decay for the rest."""

    def __init__(
        self, network: Seq2Seq, name: str, weight_decay: float, workers: Workers, dtype: torch.dtype
    ) -> None:
        matrices = network.hidden_matrices()
        hidden = set(matrices)
        rest = _adamw([p for p in network.parameters() if p not in hidden], weight_decay=0.0)
        self._parts: list[tuple[torch.optim.Optimizer, float]]  # each with its share of the rate
        if name == "muon":
            self._parts = [
                (Muon(matrices, 0.0, weight_decay, workers, dtype), 1),
                (rest, ADAM_BESIDE_MUON),
            ]
        else:
            self._parts = [(_adamw(matrices, weight_decay), 1), (rest, 1)]

    def step(self, rate: float) -> None:
        for part, share in self._parts:
            part.param_groups[0]["lr"] = rate * share
            part.step()

    def state_dict(self) -> dict[str, Any]:
        return {"parts": [part.state_dict() for part, _ in self._parts]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for (part, _), saved in zip(self._parts, state["parts"], strict=True):
            part.load_state_dict(saved)


def _adamw(parameters: list[torch.Tensor], weight_decay: float) -> torch.optim.AdamW:
    return torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)
