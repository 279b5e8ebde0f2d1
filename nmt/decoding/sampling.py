"""Ancestral sampling."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from nmt.decoding.constraints import Constraints
from nmt.decoding.hypotheses import Hypothesis
from nmt.hardware import to_device
from nmt.models.interface import Decoder
from nmt.text.vocabulary import BOS, EOS


def sample(
    decoder: Decoder,
    constraints: Constraints,
    samples: int,
    temperature: float,
    top_k: int | None,
    generators: Sequence[np.random.Generator],
) -> list[list[Hypothesis]]:
    """Draw `samples` translations of each sentence.

    Each sentence has its own random generator, so its samples do not depend on the rest of the
    batch.
    """
    device, count, steps = constraints.banned.device, len(generators), constraints.max_steps
    drawn = np.stack([rng.random((steps, samples), dtype=np.float32) for rng in generators], axis=1)
    draws = to_device(torch.from_numpy(drawn), device)  # [steps, sentences, K]
    tokens = torch.full((count, samples, steps), EOS, device=device)
    totals = torch.zeros(count, samples, device=device)
    # These have a row for each of the B sentences with a sample that has not ended.
    sentences = torch.arange(count, device=device)
    words = torch.full((count, samples), BOS, device=device)  # [B, K]
    ended = torch.zeros_like(words, dtype=torch.bool)

    for length in range(steps):
        log_probs = decoder.step(words)
        constraints.apply_(log_probs, sentences, length)
        words = _choose(log_probs, draws[length][sentences], temperature, top_k)
        tokens[..., length].index_copy_(0, sentences, words)
        gains = log_probs.gather(-1, words[..., None])[..., 0]
        totals.index_add_(0, sentences, gains.masked_fill(ended, 0))
        ended |= words == EOS

        active = (~ended.all(dim=1)).nonzero()[:, 0]  # the step's only device synchronisation
        if not len(active):
            break
        if len(active) < len(sentences):
            sentences, words, ended = sentences[active], words[active], ended[active]
            decoder.keep(active, torch.arange(samples, device=device).expand(len(active), -1))
    return [
        [Hypothesis(ids[: ids.index(EOS)], total) for ids, total in zip(*both, strict=True)]
        for both in zip(tokens[..., : length + 1].tolist(), totals.tolist(), strict=True)
    ]


def _choose(log_probs: Tensor, draws: Tensor, temperature: float, top_k: int | None) -> Tensor:
    """Sample tokens [B, K] from `log_probs` [B, K, V] by inverting the cumulative distribution.

    `draws` [B, K] are uniform in [0, 1).
    """
    candidates = None
    if top_k:
        log_probs, candidates = log_probs.topk(min(top_k, log_probs.size(-1)))
    temperature = min(max(temperature, 1e-30), 1e30)  # beyond these, float32 would give NaN
    cumulative = (log_probs / temperature).softmax(-1).cumsum(-1)
    # The value sought is above 0 and at most the total, so no token of probability 0 is chosen.
    chosen = torch.searchsorted(cumulative, (1 - draws[..., None]) * cumulative[..., -1:])
    return (chosen if candidates is None else candidates.gather(-1, chosen))[..., 0]
