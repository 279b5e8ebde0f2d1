"""A part of `benchmarks.gpu`: each attention kernel, forward and backward, on packed sentences."""

from argparse import Namespace

import numpy as np
import torch
from torch import Tensor

from nmt.architectures.transformer import PRESETS
from nmt.hardware import can_compile, seconds_of
from nmt.models.attention_kernels import KERNELS, Packed
from nmt.models.compiling import compilable, compiling
from nmt.models.packing import Packing
from nmt.precision import choose_precision, mixed_precision

_LENGTHS = (15, 30, 60, 120, 240)
_CALLS = 10  # in a timing, so that the host runs ahead of the device as it does in training


def run(given: Namespace) -> None:
    device = torch.device(given.device)
    _, _, width, _, heads = PRESETS[given.preset]
    print(f"Milliseconds for {given.batch_tokens:,} tokens in {heads} heads, by sentence length")
    print(f"{'':10}", *(f"{length:7}" for length in _LENGTHS))
    for name in KERNELS:
        try:
            times = [
                _time(name, n, given.batch_tokens, (heads, width // heads), device)
                for n in _LENGTHS
            ]
        except Exception as error:  # not every device has every kernel
            print(f"{name:10} cannot run here: {str(error).strip().splitlines()[0]:.150}")
        else:
            print(f"{name:10}", *(f"{1000 * seconds:7.2f}" for seconds in times))


@compilable
def _attend(layout: Packed, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    return layout(queries, keys, values)


def _time(
    kernel: str,
    length: int,
    tokens: int,
    heads: tuple[int, int],
    device: torch.device,
) -> float:
    """Seconds of one self-attention, with lengths as close as those of a sorted batch."""
    lengths = np.random.default_rng(0).integers(
        length * 9 // 10, length + 1, max(2, tokens // length)
    )
    packing, dtype = Packing.of(lengths, length, device), choose_precision("auto", device)
    *inputs, grad = torch.randn(4, lengths.sum(), *heads, dtype=dtype, device=device)
    inputs = [x.clone().requires_grad_() for x in inputs]

    compiled = kernel == "products" and can_compile(device)  # or they would be no contender

    def calls() -> None:
        for _ in range(_CALLS):
            with mixed_precision(device, "auto"), compiling(compiled):
                mixed = _attend(Packed(kernel, packing, packing), *inputs)
            torch.autograd.grad(mixed, inputs, grad)

    return seconds_of(calls, device) / _CALLS
