"""What training and search need of an architecture.

In shapes, B counts sentences, S source positions, T target positions, K hypotheses for each
sentence, D features and V tokens in the vocabulary.
"""

from abc import ABC, abstractmethod
from typing import Protocol

from torch import Tensor, nn

from nmt.models.chunked_loss import chunked_cross_entropy
from nmt.models.projection import aligned


class Decoder(Protocol):
    """The state of a search over a batch of sentences."""

    def step(self, tokens: Tensor) -> Tensor:
        """Add `tokens` [B, K] to the hypotheses; return what follows each, as [B, K, …]."""

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        """Go on with `sentences` [B'], in order, whose hypotheses continue `parents` [B', K]."""


class PreviousWords(nn.Identity):
    """The decoder's input embeddings [B, T, D] pass through it, for an objective to hook."""


class Seq2Seq(nn.Module, ABC):
    """Its parameters' names start with `encoder` or `decoder`, but for those of the embeddings."""

    @abstractmethod
    def forward(self, source: Tensor, prefix: Tensor) -> Tensor:
        """Features [B, T, D] after each position of `prefix` [B, T], given `source` [B, S]."""

    @abstractmethod
    def encode(self, source: Tensor, hypotheses: int) -> Decoder:
        """Get ready to compute the same features [B, K, D] a position at a time."""

    @abstractmethod
    def attention(self, source: Tensor, prefix: Tensor) -> Tensor | None:
        """Where it looks [B, T, S] as it predicts each token, if it has attention."""

    @property
    @abstractmethod
    def projection(self) -> tuple[Tensor, Tensor]:
        """The weight [V, D] and bias [V] that make logits of features.

        They are handed out so that a loss can apply them to a few positions at a time.
        """

    def start(self, source: Tensor, hypotheses: int) -> Decoder:
        """Begin a search, whose steps give log-probabilities [B, K, V]."""
        return _Predictions(self.encode(source, hypotheses), *self.projection)

    def cross_entropy(
        self, features: Tensor, gold: Tensor, scales: Tensor, smoothing: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The loss of `features` [N, D] against `gold` [N], as `chunked_cross_entropy` gives it."""
        return chunked_cross_entropy(features, *self.projection, gold, scales, smoothing)

    def hidden_matrices(self) -> list[Tensor]:
        """The matrices that map features to features, unlike embeddings, gains and biases."""
        layers = (module for module in self.modules() if isinstance(module, nn.Linear | nn.RNNBase))
        return [p for layer in layers for p in layer.parameters() if p.dim() == 2]


class _Predictions:
    def __init__(self, features: Decoder, weight: Tensor, bias: Tensor) -> None:
        self._features, self._size = features, len(weight)
        self._projection = aligned(weight, bias)

    def step(self, tokens: Tensor) -> Tensor:
        logits = nn.functional.linear(self._features.step(tokens), *self._projection)
        return logits[..., : self._size].float().log_softmax(-1)

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        self._features.keep(sentences, parents)
