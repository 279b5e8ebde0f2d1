"""Hugging Face encoder-decoder models: NLLB, M2M100, mBART, T5, MADLAD and Marian."""

from typing import Any

import torch
from torch import Tensor

from nmt.data.batch import unpad
from nmt.models.huggingface.cached_decoder import CachedDecoder
from nmt.models.huggingface.network import HuggingFaceNetwork
from nmt.models.interface import Decoder, kept_rows


class EncoderDecoder(HuggingFaceNetwork):
    def attention(self, source: Tensor, prefix: Tensor) -> Tensor | None:
        """Cross-attention [B, T, S], averaged over the heads of the second-to-last layer.

        The model reads extra tokens around the source, such as a language code or a prompt.
        Attention to those before the source is summed into position 0, nmt's language tag, and
        attention to those after it into the position of EOS.
        """
        self._to_float32_unless_autocast()
        sources, usual = unpad(source), self.model.config._attn_implementation
        self.model.set_attn_implementation("eager")  # fused kernels do not return the weights
        try:
            layers = self._decode(sources, prefix, output_attentions=True).cross_attentions
        finally:
            self.model.set_attn_implementation(usual)
        weights = layers[max(0, len(layers) - 2)].mean(1)[:, -prefix.size(1) :]  # [B, T, framed]
        ours = weights.new_zeros(*prefix.shape, source.size(1))
        for row, ids in enumerate(sources):
            frame = self.text.frame_of(ids)
            end = len(self.text.framed(ids)) - len(frame.after)
            start = max(0, end - len(ids) + 1)
            ours[row, :, 0] = weights[row, :, :start].sum(-1)
            ours[row, :, 1 : 1 + end - start] = weights[row, :, start:end]
            ours[row, :, len(ids)] = weights[row, :, end:].sum(-1)
        return ours

    def own_logits(self, source: list[int], target: list[int]) -> Tensor:
        ids, _ = self.padded([self.text.framed(source)])
        prefix, _ = self.padded([self.text.frame_of(source).start + target])
        return self.model(input_ids=ids, decoder_input_ids=prefix).logits[0, -1]

    def begin(self, sources: list[list[int]]) -> tuple[Tensor, Tensor, Tensor]:
        """Encode the sources.

        Return the output [B, S, D], its mask [B, S], and the tokens [B, P] with which the decoder
        starts.
        """
        ids, mask = self.padded([*map(self.text.framed, sources)])
        memory = self.model.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state
        return memory, mask, self.padded([self.text.frame_of(ids).start for ids in sources])[0]

    def _features(self, sources: list[list[int]], prefix: Tensor) -> Tensor:
        return self._decode(sources, prefix).last_hidden_state[:, -prefix.size(1) :]

    def _decoder(self, sources: list[list[int]], hypotheses: int) -> Decoder:
        return _CrossAttendingDecoder(self, sources, hypotheses)

    def _decode(self, sources: list[list[int]], prefix: Tensor, **options: Any) -> Any:
        memory, mask, start = self.begin(sources)
        return self.model.get_decoder()(
            input_ids=torch.cat([start, self.own_ids(prefix[:, 1:])], dim=1),
            encoder_hidden_states=memory,
            encoder_attention_mask=mask,
            use_cache=False,
            **options,
        )


class _CrossAttendingDecoder(CachedDecoder):
    """Encodes the sources at its first step, and attends to them at every step."""

    _network: EncoderDecoder

    def __init__(self, network: EncoderDecoder, sources: list[list[int]], hypotheses: int) -> None:
        super().__init__(network, hypotheses)
        self._sources = sources

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        rows = kept_rows(sentences, parents)
        if len(rows) < len(self._mask):
            self._select(rows)
        elif self._hypotheses > 1:
            # A sentence's hypotheses share their source, so the cross-attention's cache stays.
            self._cache.self_attention_cache.reorder_cache(rows)

    def _first_input(self) -> Tensor:
        self._memory, self._mask, start = self._network.begin(self._sources)
        return start

    def _forward(self, ids: Tensor) -> Any:
        return self._network.model.get_decoder()(
            input_ids=ids,
            encoder_hidden_states=self._memory,
            encoder_attention_mask=self._mask,
            cache=self._cache,
            use_cache=True,
        )

    def _select_inputs(self, rows: Tensor) -> None:
        self._memory, self._mask = self._memory[rows], self._mask[rows]
