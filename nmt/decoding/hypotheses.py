"""What every search produces, and the rules that it keeps to."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nmt.text.vocabulary import EOS


@dataclass(frozen=True)
class Hypothesis:
    ids: list[int]  # without EOS
    log_probability: float  # with EOS

    def score(self, length_penalty: float) -> float:
        return self.log_probability / (len(self.ids) + 1) ** length_penalty


@dataclass(frozen=True)
class Constraints:
    banned: Tensor  # ids that are never output
    max_lengths: list[int]  # for each sentence, without EOS

    def apply_(self, log_probs: Tensor, sentences: list[int], length: int) -> None:
        """Rule out tokens in `log_probs` [B, K, V], for hypotheses that have `length` so far."""
        log_probs.index_fill_(-1, self.banned, -torch.inf)
        if length == 0:
            log_probs[..., EOS] = -torch.inf
        if full := [row for row, s in enumerate(sentences) if length >= self.max_lengths[s]]:
            end = log_probs[full, :, EOS]
            log_probs[full] = -torch.inf
            log_probs[full, :, EOS] = end
