"""Lexically constrained beam search: for a translation that must contain given phrases.

It can also block repeated trigrams. Hypotheses are grouped into banks by the number of phrase
tokens that they still have to place, and the banks share the beam, as in the dynamic beam
allocation of Post and Vilar (2018). This search keeps its state on the host, so it is slower than
`beam_search`, and is used only for the sentences that need it.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, zip_longest
from math import inf
from typing import NamedTuple

import torch
from torch import Tensor

from nmt.decoding.beam import fast_topk
from nmt.decoding.constraints import Constraints
from nmt.decoding.hypotheses import Guide, Hypothesis, Phrase
from nmt.models.interface import Decoder
from nmt.text.vocabulary import BOS, EOS

_FREE_CHOICES = 5  # the likeliest tokens that each hypothesis tries, besides those of phrases


class _Path(NamedTuple):
    """An unfinished hypothesis."""

    total: float
    """Its log-probability."""
    parent: int
    """The index in the previous step's beam of the hypothesis that it extends."""
    ids: tuple[int, ...]
    rest: Phrase
    """The tokens that must come next, to finish the phrase that it has begun."""
    waiting: tuple[Phrase, ...]
    """The phrases that it has not begun."""


class _NextTokens(NamedTuple):
    """One hypothesis's log-probabilities by token: of the likeliest, and of those in phrases."""

    free: dict[int, float]
    forced: dict[int, float]


def guided_search(
    decoder: Decoder,
    constraints: Constraints,
    guides: Sequence[Guide],
    beam: int,
    length_penalty: float,
) -> list[list[Hypothesis]]:
    """For each sentence, a list with the best hypothesis that satisfies its guide, if any."""
    device = constraints.banned.device
    beams = {b: [_Path(0.0, 0, (), (), guide.phrases)] for b, guide in enumerate(guides)}
    finished: list[list[Hypothesis]] = [[] for _ in guides]
    best = [-inf] * len(guides)
    words = torch.full((len(guides), beam), BOS, device=device)
    for length in range(constraints.max_steps):
        log_probs = decoder.step(words)  # [B, K, V]
        constraints.apply_(log_probs, torch.tensor([*beams], device=device), length)
        options, active = _next_tokens(log_probs, [guides[b] for b in beams]), []
        for row, b in enumerate([*beams]):
            paths, score = [], partial(guides[b].score, length_penalty=length_penalty)
            for path in _continuations(beams[b], options[row], guides[b]):
                if path.ids[-1] != EOS:
                    paths.append(path)
                elif score(path.total, length) > best[b]:
                    best[b] = score(path.total, length)
                    finished[b] = [Hypothesis([*path.ids[:-1]], path.total)]
            beams[b] = _allocate(paths, beam)
            if any(score(path.total, length + 1) > best[b] for path in beams[b]):
                active.append(row)
            else:
                del beams[b]
        if not active:
            break
        # Pad a beam that has too few hypotheses with copies. Their scores are never read.
        full = [(paths * beam)[:beam] for paths in beams.values()]
        words = torch.tensor([[path.ids[-1] for path in paths] for paths in full], device=device)
        parents = torch.tensor([[path.parent for path in paths] for paths in full], device=device)
        decoder.keep(torch.tensor(active, device=device), parents)
    return finished


def _next_tokens(log_probs: Tensor, guides: Sequence[Guide]) -> list[list[_NextTokens]]:
    """Copy the entries of `log_probs` [B, K, V] that the search needs to the host, as [B][K]."""
    values, tokens = fast_topk(log_probs, _FREE_CHOICES)
    longest = max(guide.tokens for guide in guides)
    wanted = [[*chain(*guide.phrases), *[EOS] * (longest - guide.tokens)] for guide in guides]
    index = torch.tensor(wanted, dtype=torch.long, device=log_probs.device)
    forced = log_probs.gather(-1, index[:, None].expand(-1, log_probs.size(1), -1))
    return [
        [
            _NextTokens(dict(zip(free, scores, strict=True)), dict(zip(own, costs, strict=True)))
            for free, scores, costs in zip(*rows, strict=True)
        ]
        for own, *rows in zip(
            wanted, tokens.tolist(), values.tolist(), forced.tolist(), strict=True
        )
    ]


def _continuations(paths: list[_Path], known: list[_NextTokens], guide: Guide) -> Iterator[_Path]:
    """Yield every allowed extension by one token of one sentence's hypotheses."""
    for k, (total, _, ids, rest, waiting) in enumerate(paths):
        free, forced = known[k]
        if rest:
            options = [(rest[0], rest[1:], waiting)]
        else:
            barred = {EOS} if waiting else set()
            if guide.avoids_repeats:
                barred |= {ids[i + 2] for i in range(len(ids) - 2) if ids[i : i + 2] == ids[-2:]}
            options = [(token, (), waiting) for token in free if token not in barred]
            options += [
                (phrase[0], phrase[1:], waiting[:i] + waiting[i + 1 :])
                for i, phrase in enumerate(waiting)
                if phrase not in waiting[:i]
            ]
        for token, new_rest, still_waiting in options:
            if (step := free[token] if token in free else forced[token]) > -inf:
                yield _Path(total + step, k, (*ids, token), new_rest, still_waiting)


def _allocate(paths: list[_Path], beam: int) -> list[_Path]:
    """Fill the beam from the banks in turn, starting with the one with the fewest tokens to place.

    Placing a phrase lowers a hypothesis's score, so hypotheses compete only with those that have
    placed as many phrase tokens.
    """
    banks: dict[int, list[_Path]] = {}
    for path in sorted(paths, key=lambda path: -path.total):
        banks.setdefault(len(path.rest) + sum(map(len, path.waiting)), []).append(path)
    in_turn = chain.from_iterable(zip_longest(*(banks[key] for key in sorted(banks))))
    return [path for path in in_turn if path][:beam]
