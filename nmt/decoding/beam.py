"""Beam search. With a beam of one, it is greedy search.

All of its state is on the device. The host waits once a step, to learn how many sentences are left.
"""

import numpy as np
import torch
from torch import Tensor

from nmt.decoding.constraints import Constraints
from nmt.decoding.hypotheses import Hypothesis
from nmt.models.interface import Decoder
from nmt.text.vocabulary import BOS, EOS

_BLOCK = 64


def beam_search(
    decoder: Decoder, constraints: Constraints, beam: int, length_penalty: float
) -> list[list[Hypothesis]]:
    """Return each sentence's finished hypotheses, unsorted.

    A sentence's search stops on its own scores, so it does not depend on the rest of the batch.
    """
    device, count = constraints.banned.device, len(constraints.max_lengths)
    trellis = _Trellis(constraints.max_steps, count, beam, device)
    # These have a row for each of the B sentences that are still being searched.
    sentences = torch.arange(count, device=device)
    words = torch.full((count, beam), BOS, device=device)  # [B, K], each hypothesis's latest
    totals = torch.zeros(count, beam, device=device)  # [B, K], their log-probabilities
    totals[:, 1:].fill_(-torch.inf)  # all K start out the same, so keep only one
    finished = torch.zeros_like(sentences)  # [B], how many hypotheses have ended
    best = torch.full((count,), -torch.inf, device=device)  # [B], the best score among those

    for length in range(constraints.max_steps):
        log_probs = decoder.step(words)
        constraints.apply_(log_probs, sentences, length)

        # At most K candidates end with EOS, so the best 2K include K that continue.
        steps, words = fast_topk(log_probs, beam + 1)  # [B, K, K + 1]
        scores, ranked = (totals[..., None] + steps).flatten(1).topk(2 * beam)  # [B, 2K]
        origins, words = ranked // steps.size(-1), words.flatten(1).gather(1, ranked)
        ends = words == EOS
        endings = torch.where(ends & scores.isfinite(), scores, -torch.inf)[:, :beam]
        totals, ranks = scores.masked_fill(ends, -torch.inf).topk(beam)
        parents, words = origins.gather(1, ranks), words.gather(1, ranks)
        trellis.record(sentences, parents, words, origins[:, :beam], endings)

        penalty = (length + 1) ** length_penalty
        finished += (endings > -torch.inf).sum(1)
        best = torch.maximum(best, endings.amax(1) / penalty)
        # Stop a sentence once K hypotheses have ended and no live one scores above the best of
        # them. Counting alone is not enough, since the first K to end may be short and poor.
        to_beat = best.masked_fill(finished < beam, -torch.inf)
        going = (totals[:, 0] / penalty > to_beat).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(sentences):
            state = sentences, parents, words, totals, finished, best
            sentences, parents, words, totals, finished, best = (x[going] for x in state)
        decoder.keep(going, parents)
    return trellis.hypotheses()


class _Trellis:
    """The tokens and back-pointers of every step, from which finished hypotheses are traced."""

    def __init__(self, steps: int, sentences: int, beam: int, device: torch.device) -> None:
        self._length = 0
        self._links = torch.zeros(steps, sentences, 3, beam, dtype=torch.long, device=device)
        self._endings = torch.full((steps, sentences, beam), -torch.inf, device=device)

    def record(
        self,
        sentences: Tensor,  # [B]
        parents: Tensor,  # [B, K], the hypotheses that go on
        words: Tensor,  # [B, K], the tokens that they go on with
        ended: Tensor,  # [B, K], the hypotheses that end here
        endings: Tensor,  # [B, K], their log-probabilities, or -inf where none ends
    ) -> None:
        links = torch.stack([parents, words, ended], dim=1)
        self._links[self._length].index_copy_(0, sentences, links)
        self._endings[self._length].index_copy_(0, sentences, endings)
        self._length += 1

    def hypotheses(self) -> list[list[Hypothesis]]:
        """The finished hypotheses of each sentence, in the order in which they ended."""
        links, endings = (x[: self._length].cpu().numpy() for x in (self._links, self._endings))
        parents, words, ended = np.moveaxis(links, 2, 0)
        lengths, sentences, _ = where = np.nonzero(endings > -np.inf)
        ids, ranks = np.zeros((len(lengths), self._length), np.int64), ended[where]
        for step in reversed(range(self._length)):
            longer = slice(np.searchsorted(lengths, step, "right"), None)
            places = step, sentences[longer], ranks[longer]
            ids[longer, step], ranks[longer] = words[places], parents[places]

        found: list[list[Hypothesis]] = [[] for _ in range(endings.shape[1])]
        for sentence, row, length, total in zip(
            sentences, ids, lengths, endings[where], strict=True
        ):
            found[sentence].append(Hypothesis(row[:length].tolist(), float(total)))
        return found


def fast_topk(log_probs: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Like `topk` over the last dimension, but faster for a large vocabulary.

    The vocabulary is cut into blocks, whose maxima torch finds quickly. The best k tokens must lie
    in the k blocks with the highest maxima, or in the incomplete block at the end, so `topk` runs
    only on those.
    """
    size, device = log_probs.size(-1), log_probs.device
    whole = size - size % _BLOCK
    if size < 4 * k * _BLOCK:
        return log_probs.topk(min(k, size))
    _, blocks = log_probs[..., :whole].unflatten(-1, (-1, _BLOCK)).amax(-1).topk(k)
    inside = (blocks[..., None] * _BLOCK + torch.arange(_BLOCK, device=device)).flatten(-2)
    rest = torch.arange(whole, size, device=device).expand(*blocks.shape[:-1], -1)
    words = torch.cat([inside, rest], dim=-1)
    values, ranks = log_probs.gather(-1, words).topk(k)
    return values, words.gather(-1, ranks)
