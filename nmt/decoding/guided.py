"""Beam search for a translation that has some phrases, or that does not repeat itself.

The beam is shared among hypotheses that have placed different numbers of the phrases' tokens, as in
the dynamic beam allocation of Post and Vilar (2018). This search keeps its state on the host, so it
is slower than `beam_search`, and is used only for the sentences that need it.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, zip_longest
from math import inf
from typing import NamedTuple

import torch
from torch import Tensor

from nmt.decoding.beam import likeliest
from nmt.decoding.constraints import Constraints
from nmt.decoding.hypotheses import Guide, Hypothesis, Phrase
from nmt.models.interface import Decoder
from nmt.text.vocabulary import BOS, EOS

_FREE_CHOICES = 5  # the tokens that each hypothesis tries, beside those that start a phrase


class _Path(NamedTuple):
    total: float
    parent: int
    ids: tuple[int, ...]
    rest: Phrase
    """The tokens that must come next, to finish the phrase that it has begun."""
    waiting: tuple[Phrase, ...]


class _Options(NamedTuple):
    """The log-probabilities of a hypothesis's likeliest next tokens, and of its phrases' tokens."""

    free: dict[int, float]
    forced: dict[int, float]


def guided_search(
    decoder: Decoder,
    constraints: Constraints,
    guides: Sequence[Guide],
    beam: int,
    length_penalty: float,
) -> list[list[Hypothesis]]:
    """The best hypothesis that follows each sentence's guide, in a list, if there is one."""
    device = constraints.banned.device
    beams = {b: [_Path(0.0, 0, (), (), guide.phrases)] for b, guide in enumerate(guides)}
    finished: list[list[Hypothesis]] = [[] for _ in guides]
    best = [-inf] * len(guides)
    words = torch.full((len(guides), beam), BOS, device=device)
    for length in range(constraints.max_steps):
        log_probs = decoder.step(words)  # [B, K, V]
        constraints.apply_(log_probs, torch.tensor([*beams], device=device), length)
        options, going = _options(log_probs, [guides[b] for b in beams]), []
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
                going.append(row)
            else:
                del beams[b]
        if not going:
            break
        # A beam with too few hypotheses is filled up with copies, whose scores nothing reads.
        full = [(paths * beam)[:beam] for paths in beams.values()]
        words = torch.tensor([[path.ids[-1] for path in paths] for paths in full], device=device)
        parents = torch.tensor([[path.parent for path in paths] for paths in full], device=device)
        decoder.keep(torch.tensor(going, device=device), parents)
    return finished


def _options(log_probs: Tensor, guides: Sequence[Guide]) -> list[list[_Options]]:
    """The few of `log_probs` [B, K, V] that the search needs, by sentence and hypothesis."""
    values, tokens = likeliest(log_probs, _FREE_CHOICES)
    longest = max(guide.tokens for guide in guides)
    wanted = [[*chain(*guide.phrases), *[EOS] * (longest - guide.tokens)] for guide in guides]
    index = torch.tensor(wanted, dtype=torch.long, device=log_probs.device)
    forced = log_probs.gather(-1, index[:, None].expand(-1, log_probs.size(1), -1))
    return [
        [
            _Options(dict(zip(free, scores, strict=True)), dict(zip(own, costs, strict=True)))
            for free, scores, costs in zip(*rows, strict=True)
        ]
        for own, *rows in zip(
            wanted, tokens.tolist(), values.tolist(), forced.tolist(), strict=True
        )
    ]


def _continuations(paths: list[_Path], known: list[_Options], guide: Guide) -> Iterator[_Path]:
    """Each way to add a token to one of a sentence's hypotheses."""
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
    """The best of each bank in turn, starting with the bank that has the fewest tokens to place.

    Hypotheses inside a phrase have not yet paid for all its tokens, so they compete only with
    those that have come as far.
    """
    banks: dict[int, list[_Path]] = {}
    for path in sorted(paths, key=lambda path: -path.total):
        banks.setdefault(len(path.rest) + sum(map(len, path.waiting)), []).append(path)
    in_turn = chain.from_iterable(zip_longest(*(banks[key] for key in sorted(banks))))
    return [path for path in in_turn if path][:beam]
