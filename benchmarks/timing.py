"""Timing any trainer from the outside, by the tokens that it reports."""

import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Measurement:
    tokens_per_second: float
    peak_megabytes: float
    """Of all its processes together, with the pages that they share counted once."""


def measure(
    trainer: subprocess.Popen[bytes], tokens: Callable[[], int], seconds: float
) -> Measurement:
    """Follow the count of target tokens for `seconds` after warm-up, then kill the trainer."""
    root = psutil.Process(trainer.pid)
    reports: list[tuple[float, int]] = [(0.0, 0)]
    try:
        while len(reports) < 4 or reports[-1][0] - reports[2][0] < seconds:
            if trainer.poll() is not None:
                raise SystemExit(f"{trainer.args!r} ended early.")
            if (count := tokens()) > reports[-1][1]:
                reports.append((time.monotonic(), count))
            time.sleep(0.05)
        # Once, at the end: walking their pages would hold the trainer up.
        peak = sum(map(_peak_bytes, [root, *root.children(recursive=True)]))
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*root.children(recursive=True), root]:
                process.kill()
        trainer.wait()
    (began, before), (ended, after) = reports[2], reports[-1]
    return Measurement((after - before) / (ended - began), peak / 2**20)


def _peak_bytes(process: psutil.Process) -> int:
    """Its highest resident size so far, less the part of shared pages that is others' share."""
    now = process.memory_full_info()
    with Path(f"/proc/{process.pid}/status").open() as status:
        highest = next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024
    return highest - (now.rss - now.pss)
