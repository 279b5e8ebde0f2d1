"""Sampled softmax (Jean et al. 2015): each micro-batch scores only a part of the vocabulary.

The candidates are the batch's own targets, and a random sample of the other tokens that favours
frequent ones. A token that is drawn with the chance p counts 1/p times, so that the sum over the
candidates is an unbiased estimate of the softmax's denominator.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from nmt.data.pairs import Pairs
from nmt.errors import UserError
from nmt.models.chunked_loss import chunked_cross_entropy
from nmt.models.interface import Seq2Seq
from nmt.settings.methods import SampledSoftmax
from nmt.training.methods import Turn
from nmt.training.setup.assembly import Assembly
from nmt.training.update.objectives import CrossEntropy
from nmt.training.update.tasks import PARALLEL

TURN = Turn.ESTIMATES
_COUNTED_PAIRS = 50_000  # at most, spread evenly over the corpora
_FLATTENING = 0.75  # an exponent on the counts, which lets rare tokens be drawn more often


def install(parts: Assembly, settings: SampledSoftmax) -> None:
    task, size = parts.tasks[PARALLEL], len(parts.network.projection[0])
    if not isinstance(task.objective, CrossEntropy) or task.objective.terms:
        raise UserError(
            "`methods.sampled_softmax` works only with the plain cross-entropy, which a plugin has "
            "changed. Remove one of them."
        )
    chances = chances_of(count_targets(parts.data.pairs, size), settings.samples)
    objective = SampledCrossEntropy(
        task.objective.label_smoothing, chances=chances.to(parts.workers.device)
    )
    parts.tasks[PARALLEL] = replace(task, objective=objective)


def count_targets(pairs: Pairs, size: int) -> Tensor:
    """How often each token [V] occurs in the targets of an evenly spread sample of the pairs."""
    numbers = np.arange(0, len(pairs), 1 + len(pairs) // _COUNTED_PAIRS)
    ids = np.concatenate([example.target for example in pairs.examples(numbers)])
    return torch.from_numpy(np.bincount(ids, minlength=size))


def chances_of(counts: Tensor, samples: int) -> Tensor:
    """Each token's chance [V] to be drawn. None is 0 or above 1, and they sum to `samples`."""
    if samples >= len(counts):
        return torch.ones(len(counts))
    weights = (counts.double() + 1) ** _FLATTENING
    # If the k heaviest tokens are certain, the rest share `samples - k`. Find the smallest such k.
    heaviest = weights.sort(descending=True).values
    factors = (samples - torch.arange(len(weights))) / heaviest.flip(0).cumsum(0).flip(0)
    return (weights * factors[heaviest * factors <= 1][0]).clamp(max=1).float()


@dataclass(frozen=True, kw_only=True)
class SampledCrossEntropy(CrossEntropy):
    """The cross-entropy over the candidates. Label smoothing is spread over them alone."""

    chances: Tensor  # [V]

    def _plain(
        self, network: Seq2Seq, features: Tensor, gold: Tensor, scales: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        chances = self.chances.index_fill(0, gold, 1.0)
        candidates = (torch.rand_like(chances) < chances).nonzero()[:, 0]  # [C], in order
        weight, bias = (x.index_select(0, candidates) for x in network.projection)
        bias, gold = bias - chances[candidates].log(), torch.searchsorted(candidates, gold)
        return chunked_cross_entropy(features, weight, bias, gold, scales, self.label_smoothing)
