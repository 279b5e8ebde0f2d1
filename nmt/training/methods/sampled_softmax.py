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
from nmt.training.methods import InstallOrder
from nmt.training.setup.assembly import Assembly
from nmt.training.update.objectives import CrossEntropy
from nmt.training.update.tasks import PARALLEL

INSTALL_ORDER = InstallOrder.ESTIMATES
# The tasks that get a sampled softmax, because their tokens can be counted before training. Each
# maps to the side of the parallel corpora that the task predicts.
_WRITTEN_SIDE = {PARALLEL: "target", "swapped": "source"}
_COUNTED_PAIRS = 50_000  # at most, spread evenly over the corpora
_FLATTENING = 0.75  # an exponent on the counts, which lets rare tokens be drawn more often


def install(parts: Assembly, settings: SampledSoftmax) -> None:
    size = len(parts.network.projection[0])
    for name in _WRITTEN_SIDE.keys() & parts.tasks:
        task = parts.tasks[name]
        exact = task.objective
        # A subclass is refused too, since replacing it would discard what it overrides.
        if type(exact) is not CrossEntropy or any(t.needs_all_tokens for t in exact.terms):
            raise UserError(
                "`methods.sampled_softmax` scores only a part of the vocabulary, but a plugin's "
                "loss may need all of it. Remove one of them."
            )
        chances = chances_of(count(parts.data.pairs, _WRITTEN_SIDE[name], size), settings.samples)
        sampled = SampledCrossEntropy(
            exact.label_smoothing, exact.terms, chances=chances.to(parts.workers.device)
        )
        parts.tasks[name] = replace(task, objective=sampled)


def count(pairs: Pairs, side: str, size: int) -> Tensor:
    """How often each token [V] occurs on one side of an evenly spread sample of the pairs."""
    numbers = np.arange(0, len(pairs), 1 + len(pairs) // _COUNTED_PAIRS)
    ids = np.concatenate([getattr(example, side) for example in pairs.examples(numbers)])
    return torch.from_numpy(np.bincount(ids, minlength=size))


def chances_of(counts: Tensor, samples: int) -> Tensor:
    """Each token's probability [V] of being sampled. All lie in (0, 1], and they sum to `samples`.

    If `samples` is at least the vocabulary's size, all are 1.
    """
    if samples >= len(counts):
        return torch.ones(len(counts))
    weights = (counts.double() + 1) ** _FLATTENING
    # The k most frequent tokens get probability 1, and the rest share `samples - k` in proportion
    # to their weights. Find the smallest k for which none of the rest exceeds 1.
    heaviest = weights.sort(descending=True).values
    factors = (samples - torch.arange(len(weights))) / heaviest.flip(0).cumsum(0).flip(0)
    return (weights * factors[heaviest * factors <= 1][0]).clamp(max=1).float()


@dataclass(frozen=True, kw_only=True)
class SampledCrossEntropy(CrossEntropy):
    """The cross-entropy over the candidates. Label smoothing is spread over them alone."""

    chances: Tensor  # [V]

    def _without_terms(
        self, network: Seq2Seq, features: Tensor, gold: Tensor, scales: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        weight, bias, gold = self._output_layer(network, gold)
        return chunked_cross_entropy(features, weight, bias, gold, scales, self.label_smoothing)

    def _output_layer(self, network: Seq2Seq, gold: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        chances = self.chances.index_fill(0, gold, 1.0)
        candidates = (torch.rand_like(chances) < chances).nonzero()[:, 0]  # [C], in order
        weight, bias = (x.index_select(0, candidates) for x in network.projection)
        return weight, bias - chances[candidates].log(), torch.searchsorted(candidates, gold)
