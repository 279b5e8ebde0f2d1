"""Assigning the network's parameters to torch optimisers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, optim

from nmt.models.interface import Seq2Seq
from nmt.training.distributed.shards import is_shard
from nmt.training.distributed.workers import Workers
from nmt.training.optimization.muon import Muon

_ADAM: dict[str, Any] = {"betas": (0.9, 0.98), "fused": True}


class Optimizer:
    """One torch optimiser for the hidden weight matrices, and another for all other parameters.

    Only the hidden matrices have weight decay. If they use Muon, the others use AdamW. The learning
    rate of the others is multiplied by `embedding_rate`.
    """

    def __init__(
        self,
        network: Seq2Seq,
        name: str,
        weight_decay: float,
        momentum: float,
        workers: Workers,
        dtype: torch.dtype,
        embedding_rate: float = 1.0,
    ) -> None:
        kinds: dict[str, Callable[..., optim.Optimizer]] = {
            "muon": partial(Muon, workers=workers, dtype=dtype),
            "adamw": partial(optim.AdamW, **_ADAM),
            "adam": partial(optim.Adam, **_ADAM),
            "sgd": partial(optim.SGD, momentum=momentum),
            "adagrad": optim.Adagrad,
            "adadelta": optim.Adadelta,
            "rmsprop": optim.RMSprop,
        }
        self._names: dict[Tensor, str] = {
            p: n for n, p in network.named_parameters() if p.requires_grad
        }
        hidden = set(network.hidden_matrices())
        rest = "adamw" if name == "muon" else name
        groups = (
            (name, [p for p in self._names if p in hidden], weight_decay, 1.0),
            (rest, [p for p in self._names if p not in hidden], 0.0, embedding_rate),
        )
        self._parts = [
            (kinds[kind](parameters, lr=0.0, weight_decay=decay), share_of_rate)
            for kind, group, decay, share_of_rate in groups
            # A fused step cannot mix sharded and ordinary tensors.
            for sharded in (False, True)
            if (parameters := [p for p in group if is_shard(p) == sharded])
        ]

    def step(self, rate: float) -> None:
        for part, share in self._parts:
            part.param_groups[0]["lr"] = rate * share
            part.step()

    def state_dict(self) -> dict[str, Any]:
        """The state by parameter name, so that a run which freezes other parameters can load it."""
        return {self._names[p]: state for part, _ in self._parts for p, state in part.state.items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        state = self.state_dict() | state
        for part, _ in self._parts:
            names = (self._names[parameter] for parameter in part.param_groups[0]["params"])
            known = {index: state[name] for index, name in enumerate(names) if name in state}
            part.load_state_dict(part.state_dict() | {"state": known})
