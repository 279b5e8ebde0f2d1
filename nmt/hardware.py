"""Choosing a device, and making torch run fast on it."""

import ctypes
import logging
import os
import platform
import shutil
import sysconfig
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import torch

from nmt.cuda_builds import Gpu, diagnosis, is_wrong_build
from nmt.errors import TransientError, UserError, first_line

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_MAX_SIDE_BY_SIDE = 4  # more threads would only wait for the GIL
_NO_DEVICES = ("", "-1", "NoDevFiles")  # values of CUDA_VISIBLE_DEVICES that hide every GPU
# When out of memory, the CPU allocator, cuBLAS and the CUDA runtime raise a plain RuntimeError.
_OUT_OF_MEMORY = ("can't allocate memory", "CUBLAS_STATUS_ALLOC_FAILED", "out of memory")

T = TypeVar("T")
log = logging.getLogger(__name__)


def choose_device(name: str, index: int = 0) -> torch.device:
    """Turn `auto`, `cpu` or `cuda` into a device that torch can compute on.

    If a GPU was requested, by `cuda` or through Slurm, it is an error when it does not work. A
    training that fell back to the CPU would keep its GPUs idle for days.
    """
    if name == "cpu":
        return torch.device("cpu")
    device = torch.device("cuda", index)
    if (fault := _fault_of(device)) is None:
        return device
    visible, in_job = os.environ.get("CUDA_VISIBLE_DEVICES"), "SLURM_JOB_ID" in os.environ
    hidden = visible in _NO_DEVICES
    granted = in_job and not hidden and bool(visible or os.environ.get("SLURM_GPUS_ON_NODE"))
    if name == "cuda" or granted:
        asked = "Slurm gave this job GPUs" if granted else "A GPU was asked for"
        gpu = Gpu.find()
        # If only this node is faulty, the job is retried, since it may get another node.
        raise (UserError if is_wrong_build(gpu) else TransientError)(
            f"{asked}, but on {platform.node()} {fault}: {diagnosis(gpu)} To run without a GPU, "
            "set `training.device` or `--device` to cpu."
        )
    if not (hidden or in_job) and (gpu := Gpu.find()):
        log.warning("Running on the CPU, since %s: %s", fault, diagnosis(gpu))
    return torch.device("cpu")


def _fault_of(gpu: torch.device) -> str | None:
    """Why torch cannot compute on `gpu`, or None if it can."""
    if not torch.cuda.is_available():
        return "none can be used"
    try:  # torch lists a GPU even if its build has no kernels for it
        torch.ones(1, device=gpu).item()
    except RuntimeError as error:
        return f"computing on one fails ({first_line(error)})"
    return None


def to_device(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Copy a host tensor to `device` without waiting for the work that is queued there."""
    if device.type != "cuda" or tensor.is_cuda:
        return tensor.to(device)
    return tensor.pin_memory().to(device, non_blocking=True)


def device_name(device: torch.device) -> str:
    """`cpu`, or the model of a GPU."""
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type


def seconds_of(work: Callable[[], object], device: torch.device, repeats: int = 3) -> float:
    """The shortest of several timings of `work`, including the wait for the device to finish."""
    synchronize, times = torch.get_device_module(device).synchronize, []
    for _ in range(repeats):
        synchronize(device)
        began = time.perf_counter()
        work()
        synchronize(device)
        times.append(time.perf_counter() - began)
    return min(times)


def tune_process(threads: int | None) -> None:
    """Set the thread count and other process-wide options that make torch faster on a CPU."""
    if threads:
        torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    # oneDNN keeps code and buffers for each shape of batch, which otherwise grow to a gigabyte.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    if platform.libc_ver()[0] == "glibc":
        # Otherwise malloc maps each large tensor anew, at the cost of a page fault for each page.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 30)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def can_compile(device: torch.device) -> bool:
    """Whether `torch.compile` can be used on `device`.

    It needs an Ampere or later GPU, Triton, a C compiler and Python's headers.
    """
    return (
        device.type == "cuda"
        and torch.cuda.get_device_capability(device) >= (8, 0)
        and find_spec("triton") is not None
        and shutil.which(os.environ.get("CC", "gcc")) is not None
        and Path(sysconfig.get_path("include"), "Python.h").exists()
    )


def is_eager_cpu(x: torch.Tensor) -> bool:
    """Whether `x` is on a CPU and outside `torch.compile`, where CPU-specific shortcuts help."""
    return x.device.type == "cpu" and not torch.compiler.is_compiling()


@contextmanager
def threaded_map(device: torch.device, tasks: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """Yield a `map` that runs several tasks at once on a CPU, each with a share of the threads.

    This is faster than giving all threads to one task, since small matrix products gain little from
    more threads. On a GPU, it yields the built-in `map`.
    """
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
    """Return `work(*arguments)`. If memory runs out, empty torch's GPU cache and return None."""
    try:
        return work(*arguments)
    except (torch.OutOfMemoryError, MemoryError):
        pass
    except RuntimeError as error:
        if not any(sign in str(error) for sign in _OUT_OF_MEMORY):
            raise
    torch.cuda.empty_cache()
    return None
