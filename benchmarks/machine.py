"""What the machine is, and the most that it can do."""

import os
import platform
import re
import time
from pathlib import Path

import torch

# Two on any machine, so that figures can be compared. Under `taskset -c 0` there is only one.
CORES = min(2, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else 2


def describe(cores: int = CORES) -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = found[1] if found else platform.machine()
    instructions = torch.backends.cpu.get_cpu_capability()
    return f"{cores} × {processor} ({instructions}), torch {torch.__version__}"


def matrix_multiply_rate(precision: str, size: int = 2048) -> float:
    """The best of ten products on all `CORES`, in operations a second."""
    torch.set_num_threads(CORES)
    a, b, out = (torch.randn(size, size, dtype=getattr(torch, precision)) for _ in range(3))
    times = []
    for _ in range(10):
        began = time.perf_counter()
        torch.mm(a, b, out=out)
        times.append(time.perf_counter() - began)
    return 2 * size**3 / min(times)
