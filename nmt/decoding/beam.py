"""Beam search. With a beam of one, it is greedy search."""

from itertools import count

import torch
from torch import Tensor

from nmt.decoding.hypotheses import Constraints, Hypothesis
from nmt.models.interface import Decoder
from nmt.text.vocabulary import BOS, EOS

_BLOCK = 64


def beam_search(
    decoder: Decoder, constraints: Constraints, beam: int, length_penalty: float
) -> list[list[Hypothesis]]:
    """Finished hypotheses for each sentence. Each sentence stops by its own scores alone."""
    device = constraints.banned.device
    sentences = list(range(len(constraints.max_lengths)))  # those still being searched
    finished: list[list[Hypothesis]] = [[] for _ in sentences]
    tokens = torch.full((len(sentences), beam, 1), BOS, device=device)  # [B, K, length + 1]
    totals = torch.zeros(len(sentences), beam, device=device)  # [B, K]
    totals[:, 1:] = -torch.inf  # the hypotheses start out the same: count one

    def is_settled(sentence: int, best_open: float, length: int) -> bool:
        if best_open == -torch.inf:
            return True
        # A full list is not enough: short, poor hypotheses may have filled it.
        return len(finished[sentence]) >= beam and best_open / length**length_penalty <= max(
            hypothesis.score(length_penalty) for hypothesis in finished[sentence]
        )

    for length in count():
        log_probs = decoder.step(tokens[..., -1])
        constraints.apply_(log_probs, sentences, length)

        # At most K candidates end, so the best 2K hold K that go on.
        steps, words = likeliest(log_probs, beam + 1)  # [B, K, K + 1]
        scores, ranked = (totals[..., None] + steps).flatten(1).topk(2 * beam)  # [B, 2K]
        parents, words = ranked // steps.size(-1), words.flatten(1).gather(1, ranked)

        ends = (words[:, :beam] == EOS) & scores[:, :beam].isfinite()
        rows, ranks = ends.nonzero(as_tuple=True)
        ended = tokens[rows, parents[rows, ranks], 1:].tolist()
        for row, ids, total in zip(rows.tolist(), ended, scores[rows, ranks].tolist(), strict=True):
            finished[sentences[row]].append(Hypothesis(ids, total))

        totals, ranks = scores.masked_fill(words == EOS, -torch.inf).topk(beam)
        best_open = totals[:, 0].nan_to_num(-torch.inf, neginf=-torch.inf).tolist()
        going = [r for r, s in enumerate(sentences) if not is_settled(s, best_open[r], length + 1)]
        if not going:
            break
        sentences = [sentences[row] for row in going]
        kept = torch.tensor(going, device=device)
        parents, words = parents.gather(1, ranks)[kept], words.gather(1, ranks)[kept]
        totals = totals[kept]
        tokens = torch.cat([tokens[kept[:, None], parents], words[..., None]], dim=-1)
        decoder.keep(kept, parents)
    return finished


def likeliest(log_probs: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`topk` over the last dimension, which a CPU does one element at a time.

    Maxima are vectorised, and the best k tokens lie in the k blocks with the highest ones, or in
    the part of a block that is left at the end.
    """
    size = log_probs.size(-1)
    whole = size - size % _BLOCK
    if log_probs.is_cuda or size < 4 * k * _BLOCK:
        return log_probs.topk(min(k, size))
    _, blocks = log_probs[..., :whole].unflatten(-1, (-1, _BLOCK)).amax(-1).topk(k)
    inside = (blocks[..., None] * _BLOCK + torch.arange(_BLOCK)).flatten(-2)
    words = torch.cat([inside, torch.arange(whole, size).expand(*blocks.shape[:-1], -1)], dim=-1)
    values, ranks = log_probs.gather(-1, words).topk(k)
    return values, words.gather(-1, ranks)
