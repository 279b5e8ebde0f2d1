"""A part of `benchmarks.gpu`: the speed of search at the size of a WMT model.

The weights are random, so every translation runs to its limit, which is set to its source's length.
"""

from argparse import Namespace
from functools import partial

import numpy as np
import torch

from nmt.architectures.transformer import PRESETS
from nmt.decoding.search import Search
from nmt.hardware import seconds_of
from nmt.models.transformer import Transformer, TransformerShape
from nmt.settings.decoding import Decoding
from nmt.text.vocabulary import PAD, RESERVED

_VOCABULARY = 32_000
_SENTENCES = {"cpu": 4, "cuda": 5000}  # as many as back-translation sorts together


def run(given: Namespace) -> None:
    device, rng = torch.device(given.device), np.random.default_rng(0)
    encoder, decoder, width, feed_forward, heads = PRESETS[given.preset]
    shape = TransformerShape(_VOCABULARY, encoder, decoder, width, feed_forward, heads)
    with device:
        network = Transformer(shape).eval()
    lengths = rng.lognormal(3.25, 0.55, _SENTENCES[device.type]).clip(1, 250).astype(int)
    sources = {
        i: [rng.integers(len(RESERVED), _VOCABULARY, n).tolist()] for i, n in enumerate(lengths)
    }
    print(f"{given.preset}, {len(sources):,} sentences of {lengths.mean():.0f} subwords on average")
    for method in ("beam", "greedy", "sampling"):
        settings = Decoding(method=method, max_length_ratio=1, max_length_margin=1)
        search = Search([network], [1.0], [PAD], settings, seed=1, precision="auto")
        seconds = seconds_of(partial(search, sources, 1), device, repeats=2)
        print(f"{method:10}{len(sources) / seconds:7,.0f} sentences/s")
