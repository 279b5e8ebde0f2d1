"""REINFORCE on a sentence-level metric.

A sample's baseline is the mean reward of the other samples for its source.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from nmt.data.batch import Batch, pad, unpad
from nmt.decoding.search import Search
from nmt.models.interface import Seq2Seq
from nmt.scoring.scorer import sentence_metric
from nmt.settings.decoding import Decoding
from nmt.settings.methods import Reinforce
from nmt.text.codec import Codec
from nmt.training.methods import InstallOrder
from nmt.training.setup.assembly import Assembly
from nmt.training.update.objectives import CrossEntropy, predicting, without_dropout
from nmt.training.update.tasks import PARALLEL, Task

INSTALL_ORDER = InstallOrder.LAST
_SAMPLING = Decoding(method="sampling")


def install(parts: Assembly, settings: Reinforce) -> None:
    task, codec = parts.tasks[PARALLEL], parts.model.text.target
    reward = sentence_metric(settings.reward, codec.language, parts.spec.scoring)
    parts.tasks[PARALLEL] = replace(task, weight=settings.cross_entropy)
    objective = PolicyGradient(codec, reward, settings.samples, parts.spec.training.precision)
    parts.tasks["reinforce"] = Task(task.stream, objective, per_sentence=True)


@dataclass(frozen=True)
class PolicyGradient:
    codec: Codec
    reward: Callable[[str, str], float]
    """Scores a translation against a reference, from 0 to 100."""
    samples: int
    precision: str = "auto"

    def __call__(self, network: Seq2Seq, batch: Batch) -> tuple[Tensor, Tensor]:
        n, device = self.samples, batch.source.device
        sources, targets = unpad(batch.source), unpad(batch.target)
        seed = int(torch.randint(2**31, ()))  # reproducible, as each update seeds torch
        search = Search([network], [1.0], self.codec.never_output, _SAMPLING, seed, self.precision)
        with predicting(network):
            found = search({i: [source] for i, source in enumerate(sources)}, n)

        decode = self.codec.decode
        pairs = zip(found.values(), map(decode, targets), strict=True)
        scores = [
            [self.reward(decode(h.ids), reference) for h in drawn] for drawn, reference in pairs
        ]
        rewards = torch.tensor(scores, device=device) / 100  # [B, n]
        advantages = rewards - (rewards.sum(1, keepdim=True) - rewards) / (n - 1)
        # Cross-entropy is -log p, so weighting it by the advantage makes better samples more
        # likely.
        sampled = Batch(
            batch.source.repeat_interleave(n, dim=0),
            pad([h.ids for drawn in found.values() for h in drawn]).to(device),
            (advantages * batch.weights[:, None] / n).flatten(),
        )
        with without_dropout(network):
            loss, tally = CrossEntropy()(network, sampled)
        return loss, torch.cat([tally, 100 * rewards.sum()[None], tally[-1:]])
