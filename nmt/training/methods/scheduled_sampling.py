"""Scheduled sampling in two passes (Mihaylova and Martins 2019), for any architecture."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from nmt.data.batch import Batch
from nmt.models.interface import Seq2Seq
from nmt.settings.methods import ScheduledSampling
from nmt.training.methods import InstallOrder
from nmt.training.setup.assembly import Assembly
from nmt.training.update.objectives import Objective, predicting

INSTALL_ORDER = InstallOrder.LAST
_ROWS = 1024  # rows of logits that are computed at a time


def install(parts: Assembly, settings: ScheduledSampling) -> None:
    for name, task in parts.tasks.items():
        parts.tasks[name] = replace(
            task, objective=ScheduledSamplingObjective(task.objective, settings.probability)
        )


@dataclass(frozen=True)
class ScheduledSamplingObjective:
    objective: Objective
    probability: float

    def __call__(self, network: Seq2Seq, batch: Batch) -> tuple[Tensor, Tensor]:
        with predicting(network):
            features = network(batch.source, batch.prefix).flatten(0, 1)
            projection = network.projection
            likeliest = [
                torch.nn.functional.linear(x, *projection).argmax(-1) for x in features.split(_ROWS)
            ]
        chosen = torch.rand(batch.target.shape, device=batch.target.device) < self.probability
        fed = torch.where(chosen, torch.cat(likeliest).view_as(chosen), batch.target)
        return self.objective(network, replace(batch, fed=fed))
