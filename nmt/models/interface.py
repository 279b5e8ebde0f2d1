"""The interface that every network offers to training and to search.

In shapes, B counts sentences, S source positions, T target positions, K hypotheses for each
sentence, D features and V tokens in the vocabulary.
"""

from abc import ABC, abstractmethod
from typing import Protocol

import torch
from torch import Tensor, nn

from nmt.models.chunked_loss import chunked_cross_entropy
from nmt.models.products import linear
from nmt.models.projection import aligned

# The output bias of a reserved symbol that a public model lacks. It is negligible in a softmax,
# but finite, so that training can still raise it.
NEGLIGIBLE_LOGIT = -30.0


class Decoder(Protocol):
    """Incremental decoding of a batch of sentences, one position at a time."""

    def step(self, tokens: Tensor) -> Tensor:
        """Append `tokens` [B, K] to the hypotheses. Return the next position's output [B, K, …]."""

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        """Keep only `sentences` [B'], and reorder their hypotheses by `parents` [B', K]."""


def kept_rows(sentences: Tensor, parents: Tensor) -> Tensor:
    """The flat indices [B' × K] of the hypotheses that `Decoder.keep` continues."""
    return (sentences[:, None] * parents.size(1) + parents).flatten()


class PreviousWords(nn.Identity):
    """A no-op layer that the decoder's input embeddings [B, T, D] pass through.

    A training method, such as word noise, can register a forward hook on it to change them.
    """


class Seq2Seq(nn.Module, ABC):
    """A translation network. Its *features* are the decoder's outputs, before the output layer.

    Every parameter's name contains `encoder` or `decoder`, except for those of the embeddings.
    `start.frozen` relies on that to find the parts.
    """

    @abstractmethod
    def forward(self, source: Tensor, prefix: Tensor) -> Tensor:
        """The features [B, T, D] that predict the token after each position of `prefix` [B, T].

        `prefix` is the decoder's input, which starts with BOS, and `source` is [B, S].
        """

    @abstractmethod
    def encode(self, source: Tensor, hypotheses: int) -> Decoder:
        """Encode `source` [B, S].

        Return a decoder that gives the features [B, K, D] step by step.
        """

    @abstractmethod
    def attention(self, source: Tensor, prefix: Tensor) -> Tensor | None:
        """Each target token's attention [B, T, S] over the source. None if the model has none."""

    @property
    @abstractmethod
    def projection(self) -> tuple[Tensor, Tensor]:
        """The weight [V, D] and bias [V] of the output layer, which turns features into logits.

        They are exposed so that a loss can apply them to a few positions at a time, to save memory.
        """

    def start(self, source: Tensor, hypotheses: int) -> Decoder:
        """Like `encode`, but the decoder's steps give log-probabilities [B, K, V]."""
        return _Predictions(self.encode(source, hypotheses), *self.projection)

    def cross_entropy(
        self, features: Tensor, gold: Tensor, scales: Tensor, smoothing: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The loss of `features` [N, D] against `gold` [N], as `chunked_cross_entropy` gives it."""
        return chunked_cross_entropy(features, *self.projection, gold, scales, smoothing)

    def hidden_matrices(self) -> list[Tensor]:
        """The weight matrices of the linear and recurrent layers, without the embeddings."""
        layers = (module for module in self.modules() if isinstance(module, nn.Linear | nn.RNNBase))
        return [p for layer in layers for p in layer.parameters() if p.dim() == 2]


class _Predictions:
    def __init__(self, features: Decoder, weight: Tensor, bias: Tensor) -> None:
        self._features, self._size = features, len(weight)
        self._projection = aligned(weight, bias)

    def step(self, tokens: Tensor) -> Tensor:
        logits = linear(self._features.step(tokens), *self._projection)
        logits = logits[..., : self._size].float()
        # On a CPU, a second tensor of this size would slow a beam search down by a tenth.
        is_reusable = logits.is_cpu and not logits.requires_grad
        return torch.log_softmax(logits, -1, out=logits if is_reusable else None)

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        self._features.keep(sentences, parents)
