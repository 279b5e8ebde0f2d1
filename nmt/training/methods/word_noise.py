"""Multiplicative Gaussian noise on the decoder's input, so that it relies more on the source."""

from contextlib import ExitStack
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from nmt.data.batch import Batch
from nmt.models.interface import PreviousWords, Seq2Seq
from nmt.settings.methods import WordNoise
from nmt.training.methods import InstallOrder
from nmt.training.setup.assembly import Assembly
from nmt.training.update.objectives import Objective

INSTALL_ORDER = InstallOrder.LAST


def install(parts: Assembly, settings: WordNoise) -> None:
    for name, task in parts.tasks.items():
        parts.tasks[name] = replace(
            task, objective=WordNoiseObjective(task.objective, settings.sigma)
        )


@dataclass(frozen=True)
class WordNoiseObjective:
    objective: Objective
    sigma: float

    def __call__(self, network: Seq2Seq, batch: Batch) -> tuple[Tensor, Tensor]:
        with ExitStack() as hooks:
            for module in network.modules():
                if isinstance(module, PreviousWords):
                    hooks.enter_context(module.register_forward_hook(self._noisy))
            return self.objective(network, batch)

    def _noisy(self, module: object, inputs: object, words: Tensor) -> Tensor:
        return words * torch.empty_like(words).normal_(1, self.sigma)
