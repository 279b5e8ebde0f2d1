"""Decoder-only language models, which translate by continuing a prompt."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from nmt.models.huggingface.cached_decoder import CachedDecoder
from nmt.models.huggingface.network import HuggingFaceNetwork
from nmt.models.interface import Decoder, kept_rows
from nmt.text.huggingface import OFFSET
from nmt.text.vocabulary import BOS, EOS, PAD


class DecoderOnly(HuggingFaceNetwork):
    """A decoder-only language model as a `Seq2Seq`, with the source inside its prompt.

    Features are returned only for the translation's positions, so the prompt has no loss.
    """

    def own_logits(self, source: list[int], target: list[int]) -> Tensor:
        ids, _ = self.padded([self.text.framed(source) + target])
        return self.model(input_ids=ids).logits[0, -1]

    def force_end_(self, log_probs: Tensor, previous: Tensor) -> None:
        """Edit `log_probs` so that a translation ends after a line break, or at any end token.

        The probabilities of the model's other end tokens are moved to EOS. A line break may not
        come first, and only EOS may follow one.
        """
        line_ends, other_ends = (ids.to(log_probs.device) for ids in self._endings)
        ends = torch.cat([log_probs[..., EOS, None], log_probs[..., other_ends]], dim=-1)
        log_probs[..., EOS] = ends.logsumexp(-1)
        log_probs.index_fill_(-1, other_ends, -torch.inf)
        is_first = (previous == BOS)[..., None]
        log_probs[..., line_ends] = log_probs[..., line_ends].masked_fill(is_first, -torch.inf)
        has_ended = torch.isin(previous, line_ends)
        log_probs.masked_fill_(has_ended[..., None], -torch.inf)
        log_probs[..., EOS].masked_fill_(has_ended, 0.0)

    @cached_property
    def _endings(self) -> tuple[Tensor, Tensor]:
        """nmt's ids of the tokens with a line break, and of the model's other end tokens."""
        stated, tokenizer = self.model.generation_config.eos_token_id, self.text.target.tokenizer
        others = {*(stated if isinstance(stated, list) else [stated]), *tokenizer.turn_ends}
        lists = tokenizer.line_ends, sorted(others - {self.eos_id, None})
        line_ends, other_ends = (torch.tensor(ids, dtype=torch.long) + OFFSET for ids in lists)
        return line_ends, other_ends

    def _features(self, sources: list[list[int]], prefix: Tensor) -> Tensor:
        prompts = [*map(self.text.framed, sources)]
        lengths, answers = (prefix != PAD).sum(1).tolist(), self.own_ids(prefix).tolist()
        rows = [p + answer[1:n] for p, answer, n in zip(prompts, answers, lengths, strict=True)]
        # Attention is causal, so padding on the right needs no mask.
        states = self.model.base_model(input_ids=self.padded(rows)[0], use_cache=False)[0]
        first = torch.tensor([len(prompt) - 1 for prompt in prompts], device=prefix.device)
        places = first[:, None] + torch.arange(prefix.size(1), device=prefix.device)  # [B, T]
        return states.take_along_dim(places.clamp(max=states.size(1) - 1)[..., None], dim=1)

    def _decoder(self, sources: list[list[int]], hypotheses: int) -> Decoder:
        return _PromptDecoder(self, sources, hypotheses)


class _PromptDecoder(CachedDecoder):
    """Continues prompts, which are padded on the left so that they all end at one position."""

    def __init__(self, network: DecoderOnly, sources: list[list[int]], hypotheses: int) -> None:
        super().__init__(network, hypotheses)
        self._prompts, self._mask = network.padded([*map(network.text.framed, sources)], "left")

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        if self._hypotheses > 1 or len(sentences) < len(self._mask):
            self._select(kept_rows(sentences, parents))

    def _first_input(self) -> Tensor:
        return self._prompts

    def _forward(self, ids: Tensor) -> Any:
        if self._cache is not None:
            self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        positions = (self._mask.cumsum(1) - 1).clamp(min=0)[:, -ids.size(1) :]
        return self._network.model.base_model(
            input_ids=ids,
            attention_mask=self._mask,
            position_ids=positions,
            cache=self._cache,
            use_cache=True,
        )

    def _select_inputs(self, rows: Tensor) -> None:
        self._mask = self._mask[rows]
