"""Ancestral sampling."""

from collections.abc import Sequence
from itertools import count

import numpy as np
import torch
from torch import Tensor

from nmt.decoding.hypotheses import Constraints, Hypothesis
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
    """Samples for each sentence, drawn with its own generator so that its batch has no say."""
    device = constraints.banned.device
    sentences = list(range(len(generators)))  # those with a sample that has not ended
    finished: list[list[Hypothesis]] = [[] for _ in sentences]
    tokens = torch.full((len(sentences), samples, 1), BOS, device=device)  # [B, K, length + 1]
    totals = torch.zeros(len(sentences), samples, device=device)  # [B, K]
    ended = torch.zeros_like(totals, dtype=torch.bool)

    for length in count():
        log_probs = decoder.step(tokens[..., -1])
        constraints.apply_(log_probs, sentences, length)
        draws = np.stack([generators[s].random(samples, dtype=np.float32) for s in sentences])
        words = _choose(log_probs, torch.from_numpy(draws).to(device), temperature, top_k)
        totals += log_probs.gather(-1, words[..., None])[..., 0]

        ends = (words == EOS) & ~ended
        rows = ends.nonzero()[:, 0].tolist()
        for row, ids, total in zip(rows, tokens[ends].tolist(), totals[ends].tolist(), strict=True):
            finished[sentences[row]].append(Hypothesis(ids[1:], total))
        ended |= ends

        kept = (~ended.all(dim=1)).nonzero()[:, 0]
        if not len(kept):
            break
        sentences = [sentences[row] for row in kept.tolist()]
        tokens = torch.cat([tokens, words[..., None]], dim=-1)[kept]
        if len(kept) < len(totals):
            totals, ended = totals[kept], ended[kept]
            decoder.keep(kept, torch.arange(samples, device=device).expand(len(kept), -1))
    return finished


def _choose(log_probs: Tensor, draws: Tensor, temperature: float, top_k: int | None) -> Tensor:
    """The tokens [B, K] at which the cumulative probability reaches `1 - draws`."""
    candidates = None
    if top_k:
        log_probs, candidates = log_probs.topk(min(top_k, log_probs.size(-1)))
    cumulative = (log_probs / temperature).softmax(-1).cumsum(-1)
    # The goal is above zero and at most the sum, so it never lands on an impossible token.
    chosen = torch.searchsorted(cumulative, (1 - draws[..., None]) * cumulative[..., -1:])
    return (chosen if candidates is None else candidates.gather(-1, chosen))[..., 0]
