"""Word-level distillation (Kim and Rush 2016).

Sequence-level distillation needs nothing here: earlier jobs make its training data.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import linear, pad

from nmt.data.batch import Batch
from nmt.errors import UserError
from nmt.models.ensemble import Ensemble, check_alike
from nmt.settings.methods import Distillation
from nmt.text.vocabulary import EOS, PAD, PLACEHOLDERS
from nmt.training.methods import InstallOrder
from nmt.training.setup.assembly import Assembly
from nmt.training.update.objectives import Term, TokenLoss, predicting
from nmt.training.update.tasks import PARALLEL

INSTALL_ORDER = InstallOrder.TARGETS


def install(parts: Assembly, settings: Distillation) -> None:
    if settings.level == "sequence":
        return
    teachers = Ensemble.load(parts.spec.teachers, device=parts.workers.device)
    for teacher in teachers.members:
        check_alike("The student", parts.model, "a teacher", teacher)
        if teacher.text.source.vocabulary.tokens != parts.model.text.source.vocabulary.tokens:
            raise UserError(
                "A teacher has another source vocabulary than the student, which word-level "
                "distillation cannot handle. Set `methods.distillation.level: sequence`."
            )
    parts.add_term(DistillationTerm(teachers, settings.top_k, settings.weight), PARALLEL)


@dataclass
class DistillationTerm(Term):
    """Cross-entropy against the teachers' top-k distribution, which is computed for each batch."""

    teachers: Ensemble
    top_k: int
    share: float

    def prepare(self, batch: Batch) -> TokenLoss:
        source, predictions = _untagged(batch.source), []
        for teacher in self.teachers.members:
            tagged = source
            # A multilingual teacher needs each pair's language tag, so the student's first tag is
            # kept.
            if teacher.text.serves:
                tagged = torch.cat([batch.source[:, :1], _untagged(batch.source[:, 1:])], dim=1)
            elif teacher.text.tag is not None:
                tagged = pad(source, (1, 0), value=teacher.text.tag)
            with predicting(teacher.network):
                features = teacher.network(tagged, batch.gold_prefix).flatten(0, 1)
                predictions.append((features, *(t.detach() for t in teacher.network.projection)))

        def loss(log_probs: Tensor, part: slice) -> Tensor:
            rows = (
                linear(x[part], weight, bias).float().softmax(-1) for x, weight, bias in predictions
            )
            mean = torch.stack([*map(torch.mul, rows, self.teachers.weights)]).sum(0)
            top, tokens = mean.topk(min(self.top_k, mean.size(-1)))  # [n, k]
            student = log_probs.gather(2, tokens.expand(len(log_probs), -1, -1)).mean(0)
            return -self.share * (top * student).sum(-1) / top.sum(-1)

        return loss


def _untagged(source: Tensor) -> Tensor:
    """The sources [B, S] without the student's leading tags, which a teacher may not know."""
    tags = ((source[:, :2] > EOS) & (source[:, :2] < PLACEHOLDERS[0])).sum(1, keepdim=True)
    return pad(source, (0, 2), value=PAD).gather(
        1, torch.arange(source.size(1), device=source.device) + tags
    )
