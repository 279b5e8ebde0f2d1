"""R-Drop (Liang et al. 2021)."""

from dataclasses import dataclass

from torch import Tensor

from nmt.data.batch import Batch
from nmt.settings.methods import RDrop
from nmt.training.assembly import Assembly
from nmt.training.objectives import Term, TokenLoss


def install(parts: Assembly, settings: RDrop) -> None:
    parts.add_term(Consistency(settings.alpha))


@dataclass
class Consistency(Term):
    alpha: float
    passes = 2

    def prepare(self, batch: Batch) -> TokenLoss:
        return self._symmetric_kl

    def _symmetric_kl(self, log_probs: Tensor, part: slice) -> Tensor:
        (p, q), (log_p, log_q) = log_probs.exp().unbind()[:2], log_probs.unbind()[:2]
        return self.alpha / 2 * ((p - q) * (log_p - log_q)).sum(-1)
