"""What training and search need of an architecture.

In shapes, B counts sentences, S source positions, T target positions, K hypotheses for each
sentence, D features and V tokens in the vocabulary.
"""

from abc import ABC, abstractmethod
from typing import Protocol

from torch import Tensor, nn


class Decoder(Protocol):
    """The state of a search over a batch of sentences."""

    def step(self, tokens: Tensor) -> Tensor:
        """Add `tokens` [B, K] to the hypotheses; return the next log-probabilities [B, K, V]."""

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        """Go on with `sentences` [B'], in order, whose hypotheses continue `parents` [B', K]."""


class Seq2Seq(nn.Module, ABC):
    @abstractmethod
    def forward(self, source: Tensor, prefix: Tensor) -> Tensor:
        """Features [B, T, D] after each position of `prefix` [B, T], given `source` [B, S]."""

    @abstractmethod
    def start(self, source: Tensor, hypotheses: int) -> Decoder:
        """Encode `source` [B, S] for a search with this many hypotheses for each sentence."""

    @property
    @abstractmethod
    def projection(self) -> tuple[Tensor, Tensor]:
        """The weight [V, D] and bias [V] that make logits of features.

        They are handed out so that a loss can apply them to a few positions at a time.
        """

    def hidden_matrices(self) -> list[Tensor]:
        """The matrices that map features to features, unlike embeddings, gains and biases."""
        return [module.weight for module in self.modules() if isinstance(module, nn.Linear)]
