"""Padded tensors of sentence pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from nmt.text.vocabulary import BOS, EOS, PAD


def pad(sentences: Sequence[ArrayLike]) -> Tensor:
    """End each sentence with EOS, and pad them to [sentences, longest + 1]."""
    arrays = [np.asarray(sentence) for sentence in sentences]
    padded = np.full((len(arrays), max(map(len, arrays)) + 1), PAD, dtype=np.int64)
    for row, ids in zip(padded, arrays, strict=True):
        row[: len(ids)] = ids
        row[len(ids)] = EOS
    return torch.from_numpy(padded)


@dataclass(frozen=True)
class Batch:
    source: Tensor  # [B, S]
    target: Tensor  # [B, T]
    weights: Tensor  # [B]

    def __len__(self) -> int:
        return len(self.source)

    @property
    def prefix(self) -> Tensor:
        """The decoder's input [B, T]: BOS, then the target."""
        return torch.nn.functional.pad(self.target[:, :-1], (1, 0), value=BOS)

    def to(self, device: torch.device) -> "Batch":
        """A copy to a GPU joins its queue, so the host goes on to prepare the next batch."""
        if device.type != "cuda":
            return self
        tensors = (self.source, self.target, self.weights)
        return Batch(*(tensor.pin_memory().to(device, non_blocking=True) for tensor in tensors))


def cut_by_padded_size(lengths: Sequence[int], max_tokens: int) -> Iterator[slice]:
    """Cut into runs that hold at most `max_tokens` once padded, or else a single sentence."""
    start = longest = 0
    for index, length in enumerate(lengths):
        longest = max(longest, length)
        if index > start and (index - start + 1) * longest > max_tokens:
            yield slice(start, index)
            start, longest = index, length
    if start < len(lengths):
        yield slice(start, len(lengths))
