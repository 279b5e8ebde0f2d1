"""The yardstick on a GPU: `nn.Transformer` under bfloat16, as a tutorial would train it."""

import time

import torch
from torch import Tensor, nn
from torch.nn.attention import sdpa_kernel

from benchmarks.corpus import Prepared
from nmt.architectures.base import Preset
from nmt.architectures.transformer import PRESETS
from nmt.data.batch import Batch, batches
from nmt.data.binarized import read_binarized
from nmt.data.mixture import Mixture
from nmt.data.pairs import BinarizedCorpus, Pairs
from nmt.data.stream import BatchLimits, PairStream
from nmt.models.attention_kernels import FUSED_BACKENDS
from nmt.precision import mixed_precision
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import PAD

_WARM_UP = {"cpu": 2, "cuda": 40}  # updates, as many as nmt gets


class PlainTransformer(nn.Module):
    def __init__(self, preset: Preset, vocabulary_size: int) -> None:
        super().__init__()
        encoder, decoder, width, feed_forward, heads = PRESETS[preset]
        self.embedding = nn.Embedding(vocabulary_size, width)
        self.positions = nn.Parameter(torch.zeros(512, width))
        self.body = nn.Transformer(width, heads, encoder, decoder, feed_forward, batch_first=True)
        nn.init.normal_(self.embedding.weight, std=width**-0.5)

    def forward(self, batch: Batch) -> Tensor:
        """The summed loss."""
        source, prefix = (
            self.embedding(ids) + self.positions[: ids.size(1)]
            for ids in (batch.source, batch.prefix)
        )
        padding = batch.source == PAD
        features = self.body(
            source,
            prefix,
            tgt_mask=self.body.generate_square_subsequent_mask(prefix.size(1), prefix.device),
            src_key_padding_mask=padding,
            memory_key_padding_mask=padding,
            tgt_is_causal=True,
        )
        return nn.functional.cross_entropy(
            (features @ self.embedding.weight.T).flatten(0, 1),
            batch.target.flatten(),
            ignore_index=PAD,
            reduction="sum",
            label_smoothing=0.1,
        )


def tokens_per_second(
    data: Prepared, preset: Preset, batch_tokens: int, device: torch.device, seconds: float
) -> float:
    """It gets nmt's length-sorted batches, its choice of torch's attention, and a fused Adam."""
    pairs = Pairs([BinarizedCorpus(*read_binarized(data.binarized))])
    stream = PairStream(pairs, Mixture.of_all(pairs), BatchLimits(batch_tokens), seed=1)
    model = PlainTransformer(preset, len(TextPipeline.load(data.text).target.vocabulary)).to(device)
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, fused=True)

    def update() -> int:
        tokens = stream.tokens
        optimizer.zero_grad()
        for batch in batches(stream.examples(0, 1), batch_tokens * 5 // 4):
            with mixed_precision(device, "auto"), sdpa_kernel(FUSED_BACKENDS):
                loss = model(batch.to(device))
            (loss / tokens).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        stream.advance()
        return tokens

    def now() -> float:
        torch.get_device_module(device).synchronize()
        return time.monotonic()

    for _ in range(_WARM_UP[device.type]):
        update()
    began, tokens = now(), 0
    while time.monotonic() - began < seconds:
        tokens += update()
    return tokens / (now() - began)
