"""What training minimises."""

import math
from dataclasses import astuple, dataclass
from typing import Protocol

import torch
from torch import Tensor

from nmt.data.batch import Batch
from nmt.models.chunked_loss import chunked_cross_entropy
from nmt.models.interface import Seq2Seq
from nmt.text.vocabulary import PAD

MAX_NLL = math.log(torch.finfo(torch.float32).max)  # perplexity overflows beyond it


@dataclass(frozen=True)
class Tally:
    """Sums over target tokens. They add up over batches and workers, where means would not."""

    loss: float = 0.0
    nll: float = 0.0
    correct: float = 0.0
    tokens: float = 0.0
    sentences: float = 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def diverged(self) -> bool:
        return not (math.isfinite(self.loss) and self.nll <= MAX_NLL * self.tokens)

    def means(self) -> dict[str, float]:
        return {
            "loss": self.loss / self.tokens,
            "perplexity": math.exp(self.nll / self.tokens),
            "accuracy": self.correct / self.tokens,
        }


class Objective(Protocol):
    def __call__(self, network: Seq2Seq, batch: Batch) -> tuple[Tensor, Tensor]:
        """The loss summed over the batch's tokens, and the fields of its `Tally` [5]."""


@dataclass(frozen=True)
class CrossEntropy:
    label_smoothing: float = 0.0

    def __call__(self, network: Seq2Seq, batch: Batch) -> tuple[Tensor, Tensor]:
        # Updates are sorted by length, so scoring the little padding beats removing it.
        real = batch.target != PAD  # [B, T]
        loss, nll, correct = chunked_cross_entropy(
            network(batch.source, batch.prefix).flatten(0, 1),
            *network.projection,
            batch.target.flatten(),
            (real * batch.weights[:, None]).flatten(),
            self.label_smoothing,
        )
        counted = real.flatten()
        sums = loss.detach(), nll * counted, correct & counted, counted, real[:, 0]
        return loss, torch.stack([part.sum().float() for part in sums])
