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
        self._names: dict[torch.Tensor, str] = {
            p: name for name, p in network.named_parameters() if p.requires_grad
        }
        hidden = set(network.hidden_matrices())
        matrices, rest = (
            [p for p in self._names if (p in hidden) == kind] for kind in (True, False)
        )
        self._parts: list[
            tuple[torch.optim.Optimizer, float]
        ] = []  # each with its share of the rate
        if matrices:
            muon = name == "muon"
            self._parts.append(
                (
                    Muon(matrices, 0.0, weight_decay, workers, dtype)
                    if muon
                    else _adamw(matrices, weight_decay),
                    1,
                )
            )
        if rest:
            self._parts.append((_adamw(rest, 0.0), ADAM_BESIDE_MUON if name == "muon" else 1))

    def step(self, rate: float) -> None:
        for part, share in self._parts:
            part.param_groups[0]["lr"] = rate * share
            part.step()

    def state_dict(self) -> dict[str, Any]:
        """By the parameters' names, so that a run with others frozen can take it over."""
        return {self._names[p]: state for part, _ in self._parts for p, state in part.state.items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for part, _ in self._parts:
            names = (self._names[parameter] for parameter in part.param_groups[0]["params"])
            known = {index: state[name] for index, name in enumerate(names) if name in state}
            part.load_state_dict(part.state_dict() | {"state": known})


def _adamw(parameters: list[torch.Tensor], weight_decay: float) -> torch.optim.AdamW:
    return torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)
