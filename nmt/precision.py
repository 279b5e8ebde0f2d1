"""The number type of matrix products. Weights, scores and losses always stay in float32."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

# The least model width at which a CPU trains in bfloat16. In a narrower model, the casts cost more
# time than bfloat16 saves.
_WORTH_CASTING = 128


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """Turn a precision setting into a type. `auto` is a GPU's fastest, and float32 on a CPU."""
    if name != "auto":
        return getattr(torch, name)
    if device.type != "cuda":
        return torch.float32
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    return torch.float16 if torch.cuda.get_device_capability(device) >= (7, 0) else torch.float32


def is_bfloat16_cpu(device: torch.device) -> bool:
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def training_precision(name: str, device: torch.device, width: int) -> str:
    """Turn a precision setting into the name of the type that training uses.

    This differs from `choose_precision` in one case: `auto` is bfloat16 on a CPU that supports it,
    if the model is wide enough. Decoding gains nothing from bfloat16 on a CPU.
    """
    if name == "auto" and is_bfloat16_cpu(device) and width >= _WORTH_CASTING:
        return "bfloat16"
    return str(choose_precision(name, device)).removeprefix("torch.")


@contextmanager
def mixed_precision(device: torch.device, precision: str) -> Iterator[None]:
    """Run a forward pass with its matrix products in `precision`."""
    dtype = choose_precision(precision, device)
    half = dtype != torch.float32
    with (
        torch.autocast(device.type, dtype if half else None, enabled=half),
        no_tf32_in_float32(device, precision),
    ):
        yield


@contextmanager
def no_tf32_in_float32(device: torch.device, precision: str) -> Iterator[None]:
    """Turn off cuDNN's TF32 within this block, if the precision is `float32` on a GPU.

    By default, cuDNN's convolutions and recurrent layers round their float32 inputs to TF32, which
    has 10 bits of mantissa in place of 23.
    """
    cudnn = torch.backends.cudnn
    if device.type != "cuda" or choose_precision(precision, device) != torch.float32:
        yield
        return
    with cudnn.flags(cudnn.enabled, cudnn.benchmark, None, cudnn.deterministic, allow_tf32=False):
        yield


def product_type(x: torch.Tensor) -> torch.dtype:
    """The dtype in which a matrix product of `x` is computed under the current autocast state."""
    kind = x.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else x.dtype


def at_least_float32(x: torch.Tensor) -> torch.Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))
