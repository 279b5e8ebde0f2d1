"""Choosing a device and getting its speed."""

import ctypes
import platform

import torch

from nmt.errors import UserError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def choose_device(name: str, index: int = 0) -> torch.device:
    """Turn `auto`, `cpu` or `cuda` into a device."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise UserError("The device is set to cuda, but torch finds no GPU. Set it to auto or cpu.")
    return torch.device("cuda", index)


def tune_process(threads: int | None) -> None:
    """Make the process-wide settings that torch is fastest with."""
    if threads:
        torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    if torch.cuda.is_available():
        torch.set_float32_matmul_precision("high")  # TF32
    if platform.libc_ver()[0] == "glibc":
        # Otherwise every large tensor is mapped afresh, and pays a fault for each of its pages.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 30)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 on GPUs that have it, float32 elsewhere."""
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def is_out_of_memory(error: BaseException) -> bool:
    # The CPU allocator raises a plain RuntimeError.
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or (
        isinstance(error, RuntimeError) and "can't allocate memory" in str(error)
    )
