"""A part of `benchmarks.gpu`: training speed, beside a plain `nn.Transformer`."""

import tempfile
from argparse import Namespace
from pathlib import Path

import torch

from benchmarks import plain, training
from benchmarks.corpus import generate
from nmt.hardware import tune_process, unless_out_of_memory
from nmt.settings.model import Model
from nmt.settings.training import Training


def run(given: Namespace) -> None:
    device, tokens = torch.device(given.device), given.batch_tokens
    print(f"{given.preset}, {tokens:,} target tokens in an update")
    with tempfile.TemporaryDirectory() as scratch:
        data = generate(Path(scratch))
        # On a GPU each report waits for the device, so they keep their usual distance.
        every = Training().log_every if device.type == "cuda" else 1
        settings = Training(batch_tokens=tokens, device=given.device, log_every=every)
        model = Model(preset=given.preset, dropout=0.1)
        ours = training.time_training(data, model, settings, given.seconds).tokens_per_second
        rate = ours * training.operations_per_token(data, given.preset) / 1e12
        print(f"nmt: {ours:,.0f} target tokens/s, or {rate:.0f} TFLOP/s in the model's products")
        tune_process(None)
        theirs = unless_out_of_memory(
            plain.tokens_per_second, data, given.preset, tokens, device, given.seconds
        )
    if theirs is None:
        raise SystemExit("nn.Transformer does not fit in memory. Lower --batch-tokens.")
    print(f"nn.Transformer: {theirs:,.0f}. nmt is {ours / theirs:.2f} × as fast.")
