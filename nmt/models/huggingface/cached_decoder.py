"""Incremental decoding with the key-value cache of `transformers`."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor

from nmt.models.huggingface.network import HuggingFaceNetwork


class CachedDecoder(ABC):
    """A `Decoder` for a Hugging Face model. Its tensors have a row for each hypothesis: B × K."""

    def __init__(self, network: HuggingFaceNetwork, hypotheses: int) -> None:
        self._network, self._hypotheses = network, hypotheses
        self._cache: Any = None

    @abstractmethod
    def _first_input(self) -> Tensor:
        """The model's ids [B, P] that come before the first token of each translation."""

    @abstractmethod
    def _forward(self, ids: Tensor) -> Any:
        """Run the layers on `ids`, which follow what is in the cache, and return their output."""

    @abstractmethod
    def _select_inputs(self, rows: Tensor) -> None:
        """Keep these rows of the tensors that `_forward` reads besides the cache."""

    def step(self, tokens: Tensor) -> Tensor:
        if self._cache is not None:
            return self._run(self._network.own_ids(tokens).view(-1, 1)).unflatten(0, tokens.shape)
        # A sentence's hypotheses start out the same, so the first step is computed once and copied.
        features = self._run(self._first_input())
        rows = torch.arange(len(features), device=tokens.device).repeat_interleave(self._hypotheses)
        self._select(rows)
        return features[rows].unflatten(0, tokens.shape)

    def _run(self, ids: Tensor) -> Tensor:
        output = self._forward(ids)
        self._cache = output.cache
        return output.last_hidden_state[:, -1]

    def _select(self, rows: Tensor) -> None:
        self._cache.reorder_cache(rows)
        self._select_inputs(rows)
