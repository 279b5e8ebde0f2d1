"""Choosing a device and getting its speed."""

import ctypes
import logging
import os
import platform
import shutil
import sysconfig
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from nmt.errors import UserError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_WORTH_CASTING = 128  # a narrower model's casts cost a CPU more than its products save
_MAX_SIDE_BY_SIDE = 4  # more would wait for the interpreter's lock
# Not cuDNN's, which plans anew for each shape of batch.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
# The CPU allocator, cuBLAS and the CUDA runtime raise a plain RuntimeError.
_OUT_OF_MEMORY = ("can't allocate memory", "CUBLAS_STATUS_ALLOC_FAILED", "out of memory")

T = TypeVar("T")
log = logging.getLogger(__name__)


def choose_device(name: str, index: int = 0) -> torch.device:
    """Turn `auto`, `cpu` or `cuda` into a device."""
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda", index)
    if name == "cuda":
        raise UserError("The device is set to cuda, but torch finds no GPU. Set it to auto or cpu.")
    if name == "auto" and "SLURM_JOB_ID" in os.environ and os.environ.get("CUDA_VISIBLE_DEVICES"):
        log.warning(
            "Slurm gave this job GPUs, but torch %s cannot use them, so it runs on the CPU. "
            "Check the torch build and the driver. `device: cuda` makes this an error.",
            torch.__version__,
        )
    return torch.device("cpu")


def tune_process(threads: int | None) -> None:
    """Make the process-wide settings that torch is fastest with."""
    if threads:
        torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    # oneDNN keeps code and buffers for each shape of batch, which otherwise grow to a gigabyte.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    if torch.cuda.is_available():
        torch.set_float32_matmul_precision("high")  # TF32
    if platform.libc_ver()[0] == "glibc":
        # Otherwise every large tensor is mapped afresh, and pays a fault for each of its pages.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 30)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """The type of matrix products. `auto` is the fastest that a GPU has, and float32 on a CPU."""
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
    """Training, unlike search, has products large enough to gain from a CPU's own bfloat16."""
    if name == "auto" and is_bfloat16_cpu(device) and width >= _WORTH_CASTING:
        return "bfloat16"
    return str(choose_precision(name, device)).removeprefix("torch.")


@contextmanager
def mixed_precision(device: torch.device, precision: str = "auto") -> Iterator[None]:
    dtype = choose_precision(precision, device)
    half = dtype != torch.float32
    kernels = sdpa_kernel(_ATTENTION) if device.type == "cuda" else nullcontext()
    with torch.autocast(device.type, dtype if half else None, enabled=half), kernels:
        yield


def at_least_float32(x: torch.Tensor) -> torch.Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def can_compile(device: torch.device) -> bool:
    """Whether it is a GPU that Triton supports, with the C compiler and headers that it needs."""
    return (
        device.type == "cuda"
        and torch.cuda.get_device_capability(device) >= (8, 0)
        and find_spec("triton") is not None
        and shutil.which(os.environ.get("CC", "gcc")) is not None
        and Path(sysconfig.get_path("include"), "Python.h").exists()
    )


def is_eager_cpu(x: torch.Tensor) -> bool:
    """Whether shortcuts for plain CPU kernels pay. They would only hinder the compiler."""
    return x.device.type == "cpu" and not torch.compiler.is_compiling()


@contextmanager
def side_by_side(device: torch.device, tasks: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` that shares a CPU's threads out: small products gain little from having them all."""
    threads = torch.get_num_threads()
    count = min(threads, tasks, _MAX_SIDE_BY_SIDE) if device.type == "cpu" else 1
    if count < 2:
        yield map
        return
    pool = ThreadPoolExecutor(count, initializer=partial(torch.set_num_threads, threads // count))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def unless_out_of_memory(work: Callable[..., T], *arguments: object) -> T | None:
    """The result of `work`, or None if it did not fit. What it had allocated is then free again."""
    try:
        return work(*arguments)
    except (torch.OutOfMemoryError, MemoryError):
        pass
    except RuntimeError as error:
        if not any(sign in str(error) for sign in _OUT_OF_MEMORY):
            raise
    torch.cuda.empty_cache()
    return None
