"""R-Drop: a penalty on the KL divergence between two dropout passes (Liang et al. 2021)."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from nmt.data.batch import Batch
from nmt.settings.methods import RDrop
from nmt.training.methods import InstallOrder
from nmt.training.setup.assembly import Assembly
from nmt.training.update.objectives import Term, TokenLoss

INSTALL_ORDER = InstallOrder.TERMS


def install(parts: Assembly, settings: RDrop) -> None:
    parts.add_term(RDropTerm(settings.alpha))


@dataclass
class RDropTerm(Term):
    alpha: float
    passes = 2
    needs_all_tokens = False

    def prepare(self, batch: Batch) -> TokenLoss:
        return self._symmetric_kl

    def _symmetric_kl(self, log_probs: Tensor, part: slice) -> Tensor:
        # Slice only if needed, because the backward pass of a slice makes a copy.
        pair = log_probs if len(log_probs) == 2 else log_probs[:2]
        return self.alpha / 2 * _SymmetricKL.apply(pair)


class _SymmetricKL(torch.autograd.Function):
    """KL(p‖q) + KL(q‖p) [n], from log-probabilities [2, n, V].

    The gradient is written by hand, because autograd would make three times as many passes over V.
    """

    @staticmethod
    def forward(ctx: Any, log_probs: Tensor) -> Tensor:
        probs = log_probs.exp()
        gap, log_gap = probs[0] - probs[1], log_probs[0] - log_probs[1]
        # The gradient is p · log_gap + gap for log p, and -(q · log_gap + gap) for log q.
        ctx.save_for_backward(torch.addcmul(gap, probs, log_gap, out=probs))
        return gap.mul_(log_gap).sum(-1)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Tensor:
        return ctx.saved_tensors[0].mul_(torch.stack([upstream, -upstream])[..., None])
