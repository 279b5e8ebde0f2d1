"""Forced decoding: a model's log-probability and attention for a translation that is given."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from nmt.data.batch import Batch, Example, cut_by_padded_size
from nmt.errors import UserError
from nmt.models.ensemble import Ensemble, mix
from nmt.models.interface import Seq2Seq
from nmt.precision import mixed_precision
from nmt.text.vocabulary import PAD

MAX_SUBWORDS = 1024  # on each side, since attention's memory grows with the square of the length
_BATCH_TOKENS = {"cpu": 2048, "cuda": 16384}


def log_probabilities(
    models: Ensemble, pairs: Sequence[tuple[str, str]], precision: str
) -> list[tuple[float, int]]:
    """For each pair, the target's log-probability and its number of tokens, both including EOS."""
    by_member = []
    for model in models.members:
        examples = [Example(*model.text.encode_pair(*pair)) for pair in pairs]
        by_member.append(token_log_probs(model.network, examples, precision))
    mixed = (mix(rows, models.weights) for rows in zip(*by_member, strict=True))
    return [(float(row.sum()), len(row)) for row in mixed]


@torch.no_grad()
def token_log_probs(network: Seq2Seq, examples: Sequence[Example], precision: str) -> list[Tensor]:
    """For each example, the log-probability [T + 1] of each target token and of EOS."""
    found = {}
    for indices, batch in _batches(network, examples, precision):
        targets = batch.target.flatten()
        features = network(batch.source, batch.prefix).flatten(0, 1)
        scales = (targets != PAD).float()
        _, nll, _ = network.cross_entropy(features, targets, scales, 0.0)
        for index, row in zip(indices, nll.view_as(batch.target).cpu(), strict=True):
            found[index] = -row[: len(examples[index].target) + 1]
    return [found[index] for index in range(len(examples))]


@torch.no_grad()
def attention_of(
    network: Seq2Seq, examples: Sequence[Example], precision: str
) -> list[Tensor] | None:
    """For each example, the attention weights [T + 1, S + 1], with EOS on both sides.

    None if the network has no attention.
    """
    found = {}
    for indices, batch in _batches(network, examples, precision):
        if (weights := network.attention(batch.source, batch.prefix)) is None:
            return None
        for index, matrix in zip(indices, weights.float().cpu(), strict=True):
            source, target, _ = examples[index]
            found[index] = matrix[: len(target) + 1, : len(source) + 1]
    return [found[index] for index in range(len(examples))]


def _batches(
    network: Seq2Seq, examples: Sequence[Example], precision: str
) -> Iterator[tuple[list[int], Batch]]:
    """Yield batches of examples of similar length, each with the indices of its examples.

    Mixed precision stays on while the caller handles a batch.
    """
    device = next(network.parameters()).device
    order = sorted(range(len(examples)), key=lambda i: examples[i].length)
    lengths = [examples[i].length for i in order]
    # A model's own translation may be twice as long as its source, plus a margin.
    if lengths and lengths[-1] > 2 * MAX_SUBWORDS + 20:
        raise UserError(
            f"A pair has {lengths[-1]:,} subwords on a side, which is too long to score. Split "
            "it into sentences."
        )
    with mixed_precision(device, precision):
        for run in cut_by_padded_size(lengths, _BATCH_TOKENS[device.type]):
            yield order[run], Batch.of([examples[i] for i in order[run]]).to(device)
