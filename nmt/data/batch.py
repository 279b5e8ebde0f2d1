"""Batches of sentence pairs, as padded tensors."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nmt.hardware import to_device
from nmt.text.vocabulary import BOS, EOS, PAD

# The cost of one more pass through the network, as a share of a full batch's tokens. A batch is
# split in two only if that saves more padding than this.
_PASS_COST = 0.15

Ids = Sequence[int] | NDArray[Any]


class Example(NamedTuple):
    source: Ids  # without EOS
    target: Ids
    weight: float = 1.0

    @property
    def length(self) -> int:
        """The length of the longer side, with EOS."""
        return max(len(self.source), len(self.target)) + 1


def pad(sentences: Sequence[Ids]) -> Tensor:
    """Append EOS to each sentence, and pad them into a tensor [sentences, longest + 1]."""
    padded = np.full((len(sentences), max(map(len, sentences)) + 1), PAD, dtype=np.int64)
    for row, ids in zip(padded, sentences, strict=True):
        row[: len(ids)] = ids
        row[len(ids)] = EOS
    return torch.from_numpy(padded)


def unpad(padded: Tensor) -> list[list[int]]:
    """The inverse of `pad`: the ids of each sentence in `padded` [B, S], without EOS."""
    return [row[: row.index(EOS)] for row in padded.tolist()]


class Lengths(NamedTuple):
    """The lengths of a batch's sentences, with EOS. They are kept on the CPU."""

    source: NDArray[np.int64]  # [B]
    target: NDArray[np.int64]  # [B]


class _KnownLengths(NamedTuple):
    """Tensors on a GPU, with the lengths that were counted before they were copied there."""

    source: Tensor
    target: Tensor
    lengths: Lengths | None


@dataclass(frozen=True)
class Batch:
    source: Tensor  # [B, S]
    target: Tensor  # [B, T]
    weights: Tensor  # [B]
    # [B, T], tokens that the decoder reads instead of the target, as in scheduled sampling.
    fed: Tensor | None = None
    _known_lengths: _KnownLengths | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Batch":
        sources, targets, weights = zip(*examples, strict=True)
        return cls(pad(sources), pad(targets), torch.tensor(weights, dtype=torch.float32))

    def __len__(self) -> int:
        return len(self.source)

    @property
    def prefix(self) -> Tensor:
        """The decoder's input [B, T]."""
        return self.gold_prefix if self.fed is None else _after_bos(self.fed)

    @property
    def gold_prefix(self) -> Tensor:
        return _after_bos(self.target)

    def to(self, device: torch.device) -> "Batch":
        """The batch on `device`. A copy to a GPU is asynchronous, so the host does not wait."""
        if device.type == self.source.device.type == "cpu":
            return self
        source, target, weights = (
            to_device(tensor, device) for tensor in (self.source, self.target, self.weights)
        )
        fed = None if self.fed is None else to_device(self.fed, device)
        return Batch(source, target, weights, fed, _KnownLengths(source, target, lengths_of(self)))


def lengths_of(batch: Batch) -> Lengths | None:
    """The lengths of a batch's sentences, if they are known without waiting for a GPU.

    The result is None if a training method has made or changed the sentences on the GPU, or if a
    sentence has PAD inside it.
    """
    sides = batch.source, batch.target
    if batch.source.is_cpu:
        source, target = (_lengths(side.numpy() != PAD) for side in sides)
        return None if source is None or target is None else Lengths(source, target)
    if not (known := batch._known_lengths):
        return None
    same = known.source is batch.source and known.target is batch.target
    # `_version` counts in-place changes, but a tensor made in inference mode has no such counter.
    untouched = not any(side.is_inference() or side._version for side in sides)
    return known.lengths if same and untouched else None


def _lengths(real: NDArray[np.bool_]) -> NDArray[np.int64] | None:
    padded_at_the_end = real[:, 0].all() and (real[:, :-1] >= real[:, 1:]).all()
    return real.sum(1) if padded_at_the_end else None


def _after_bos(tokens: Tensor) -> Tensor:
    return torch.nn.functional.pad(tokens[:, :-1], (1, 0), value=BOS)


def batches(examples: Sequence[Example], max_tokens: int) -> Iterator[Batch]:
    """Group examples by length into batches of at most `max_tokens` padded tokens per side."""
    examples = sorted(examples, key=lambda example: example.length)
    lengths = [example.length for example in examples]
    for run in _cut_sorted(lengths, max_tokens):
        yield Batch.of(examples[run])


def _cut_sorted(lengths: list[int], max_tokens: int) -> list[slice]:
    if not lengths:
        return []
    # Give a few long sentences their own batch, so that the rest are not padded to their length.
    savings = [count * (lengths[-1] - length) for count, length in enumerate(lengths, 1)]
    if max(savings) > _PASS_COST * max_tokens:
        short = savings.index(max(savings)) + 1
        rest = _cut_sorted(lengths[short:], max_tokens)
        moved = [slice(short + run.start, short + run.stop) for run in rest]
        return _cut_sorted(lengths[:short], max_tokens) + moved
    # Make the batches equal in size, since a small last one would waste a pass through the network.
    count = math.ceil(len(lengths) / max(1, max_tokens // lengths[-1]))
    ends = [len(lengths) * i // count for i in range(count + 1)]
    return [slice(*pair) for pair in pairwise(ends)]


def cut_by_padded_size(lengths: Sequence[int], max_tokens: int) -> Iterator[slice]:
    """Cut a sequence into slices of at most `max_tokens` padded tokens, or of one sentence."""
    start = longest = 0
    for index, length in enumerate(lengths):
        longest = max(longest, length)
        if index > start and (index - start + 1) * longest > max_tokens:
            yield slice(start, index)
            start, longest = index, length
    if start < len(lengths):
        yield slice(start, len(lengths))
