"""An exponential moving average of the weights."""

from typing import Any

import torch
from torch import Tensor

from nmt.models.interface import Seq2Seq
from nmt.settings.methods import MovingAverage
from nmt.training.loop import Observer, Trainer, Update
from nmt.training.methods import InstallOrder
from nmt.training.setup.assembly import Assembly

INSTALL_ORDER = InstallOrder.LAST


def install(parts: Assembly, settings: MovingAverage) -> None:
    parts.observers["moving_average"] = ExponentialMovingAverage(parts.network, settings.decay)


class ExponentialMovingAverage(Observer):
    def __init__(self, network: Seq2Seq, decay: float) -> None:
        self._current, self._decay = network.state_dict(), decay
        self._average = {name: tensor.clone() for name, tensor in self._current.items()}

    def on_update(self, trainer: Trainer, update: Update) -> None:
        # A lower decay at first makes the random initial weights fade quickly.
        decay = min(self._decay, update.step / (update.step + 9))
        torch._foreach_lerp_([*self._average.values()], [*self._current.values()], 1 - decay)

    def weights(self) -> dict[str, Tensor]:
        return self._average

    def state_dict(self) -> dict[str, Any]:
        return self._average

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, tensor in self._average.items():
            tensor.copy_(state[name])
