"""The limits that every search in torch applies: banned tokens, and the length of the output."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from nmt.hardware import to_device
from nmt.text.vocabulary import EOS


@dataclass(frozen=True)
class Constraints:
    """The limits for one batch of sentences."""

    banned: Tensor  # ids that are never output
    max_lengths: list[int]  # for each sentence, without EOS

    @property
    def max_steps(self) -> int:
        """The number of decoding steps after which every hypothesis has ended."""
        return max(self.max_lengths) + 1

    def apply_(self, log_probs: Tensor, sentences: Tensor, length: int) -> None:
        """Set the forbidden tokens in `log_probs` [B, K, V] to minus infinity, in place.

        The hypotheses have `length` tokens so far. EOS is forbidden as the first token, and is the
        only token allowed at a sentence's length limit. `sentences` [B] are the indices in the
        batch of the sentences that are still being searched.
        """
        log_probs.index_fill_(-1, self.banned, -torch.inf)
        if length == 0:
            log_probs[..., EOS].fill_(-torch.inf)
        if length >= min(self.max_lengths):
            must_end = self._limits[sentences, None, None] <= length
            for others in (log_probs[..., :EOS], log_probs[..., EOS + 1 :]):
                others.masked_fill_(must_end, -torch.inf)

    @cached_property
    def _limits(self) -> Tensor:
        return to_device(torch.tensor(self.max_lengths), self.banned.device)
