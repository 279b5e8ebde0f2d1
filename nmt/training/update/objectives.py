"""Training objectives: the cross-entropy, and the terms that methods add to it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from nmt.data.batch import Batch, lengths_of
from nmt.models.chunked_loss import chunked
from nmt.models.compiling import compiling
from nmt.models.interface import Seq2Seq
from nmt.models.packing import Packable, Packing
from nmt.text.vocabulary import PAD

# A larger loss per token overflows the perplexity.
MAX_NLL = math.log(torch.finfo(torch.float32).max)


@dataclass(frozen=True)
class Tally:
    """Loss statistics of some batches. They are sums, so batches and workers can be added up."""

    loss: float = 0.0
    nll: float = 0.0
    correct: float = 0.0
    tokens: float = 0.0
    sentences: float = 0.0
    reward: float = 0.0
    rewarded: float = 0.0
    """The number of sentences that had a reward."""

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
        } | ({"reward": self.reward / self.rewarded} if self.rewarded else {})


class Objective(Protocol):
    def __call__(self, network: Seq2Seq, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the batch's summed loss, and a tensor of the first 5 to 7 fields of `Tally`."""


TokenLoss = Callable[[Tensor, slice], Tensor]
"""A function that computes a `Term`'s loss [n] for n of a batch's target positions.

It takes their log-probabilities [passes, n, V], and the slice that locates them among the batch's
flattened B × T positions.
"""


class Term:
    """A loss on the predicted distributions, which is added to the cross-entropy."""

    passes = 1
    """The number of forward passes that the term needs, each with its own dropout."""
    share = 0.0
    """The share of the cross-entropy that the term replaces."""
    needs_all_tokens = True
    """Whether the term needs the whole vocabulary. If not, it works with a sampled softmax."""

    def prepare(self, batch: Batch) -> TokenLoss:
        """Called once for each micro-batch. Return the function that computes the term on it."""
        raise NotImplementedError


@dataclass(frozen=True)
class CrossEntropy:
    """The usual objective: label-smoothed cross-entropy, plus any further terms."""

    label_smoothing: float = 0.0
    terms: Sequence[Term] = ()

    def __call__(self, network: Seq2Seq, batch: Batch) -> tuple[Tensor, Tensor]:
        real = batch.target != PAD  # [B, T]
        by_position = batch.target, real * batch.weights[:, None], real
        if self.terms:  # terms index positions in the padded batch, so it is not packed
            gold, scales, counted = (x.flatten() for x in by_position)
            loss, nll, correct = self._with_terms(network, batch, gold, scales)
        else:
            features, packing = features_of(network, batch)
            gold, scales, counted = map(packing.pack if packing else torch.flatten, by_position)
            loss, nll, correct = self._without_terms(network, features, gold, scales)
        sums = loss.detach(), nll * counted, correct * counted, counted, real[:, 0]
        return loss, torch.stack([part.sum().float() for part in sums])

    def _without_terms(
        self, network: Seq2Seq, features: Tensor, gold: Tensor, scales: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        return network.cross_entropy(features, gold, scales, self.label_smoothing)

    def _output_layer(self, network: Seq2Seq, gold: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The output layer's weight [V, D] and bias [V], and `gold` [N] as indices into their rows.

        Sampled softmax overrides this to return only some of the rows.
        """
        return *network.projection, gold

    def _with_terms(
        self, network: Seq2Seq, batch: Batch, gold: Tensor, scales: Tensor
    ) -> tuple[Tensor, ...]:
        added = [term.prepare(batch) for term in self.terms]
        passes, smoothing = max(term.passes for term in self.terms), self.label_smoothing
        own_share = 1 - sum(term.share for term in self.terms)
        features, packing = features_of(network, batch, passes)
        features = packing.unpack(features) if packing else features
        weight, bias, gold = self._output_layer(network, gold)

        def of_slice(log_probs: Tensor, part: slice) -> tuple[Tensor, ...]:
            right = log_probs.gather(2, gold[part, None].expand(passes, -1, 1))[..., 0]
            even = log_probs.sum(-1) / log_probs.size(-1)  # `mean` has a slower gradient
            smoothed = -((1 - smoothing) * right + smoothing * even).mean(0)
            losses = sum((term(log_probs, part) for term in added), own_share * smoothed)
            correct = right >= log_probs.detach().amax(-1)
            return (losses * scales[part]).sum(), -right.mean(0), correct.float().mean(0)

        return chunked(of_slice, features.reshape(passes, len(gold), -1), weight, bias)


def features_of(network: Seq2Seq, batch: Batch, passes: int = 1) -> tuple[Tensor, Packing | None]:
    """The decoder's output for `passes` copies of a batch, and how the targets were packed.

    If the sentences can be packed, the output is [N, D] for N real tokens. Otherwise the packing is
    None, and the output is [passes × B × T, D].
    """
    sides = batch.source, batch.prefix
    if passes > 1:
        sides = batch.source.repeat(passes, 1), batch.prefix.repeat(passes, 1)
    if not (isinstance(network, Packable) and network.can_pack and (known := lengths_of(batch))):
        return network(*sides).flatten(0, 1), None
    sources, targets = (
        Packing.of(np.tile(lengths, passes), side.size(1), side.device)
        for lengths, side in zip(known, sides, strict=True)
    )
    return network.forward_packed(*sides, sources, targets), targets


@contextmanager
def without_dropout(network: Seq2Seq) -> Iterator[None]:
    """A context that puts every module but an RNN into evaluation mode, to switch dropout off.

    `network.eval()` is not used, because cuDNN's RNNs give no gradient in evaluation mode.
    """
    active = [m for m in network.modules() if m.training and not isinstance(m, torch.nn.RNNBase)]
    for module in active:
        module.training = False
    try:
        yield
    finally:
        for module in active:
            module.training = True


@contextmanager
def predicting(network: Seq2Seq) -> Iterator[None]:
    """A context for inference within an update: without dropout, gradients or compilation."""
    with without_dropout(network), torch.no_grad(), compiling(False):
        yield
