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
    """Of all its processes together, with their libraries counted once."""


def measure(
    trainer: subprocess.Popen[bytes], log: Path, tokens: Callable[[], int], seconds: float
) -> Measurement:
    """Follow the count of target tokens for `seconds` after warm-up, then kill the trainer."""
    root = psutil.Process(trainer.pid)
    reports: list[tuple[float, int]] = [(0.0, 0)]
    try:
        while len(reports) < 4 or reports[-1][0] - reports[2][0] < seconds:
            ended_early = trainer.poll() is not None
            if (count := tokens()) > reports[-1][1]:
                reports.append((time.monotonic(), count))
            if ended_early:
                raise SystemExit(f"{log.read_text(errors='replace')}{trainer.args!r} ended early.")
            time.sleep(0.05)
        peak = _peak_megabytes([root, *root.children(recursive=True)])
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*root.children(recursive=True), root]:
                process.kill()
        trainer.wait()
    (began, before), (ended, after) = reports[2], reports[-1]
    return Measurement((after - before) / (ended - began), peak)


def _peak_megabytes(processes: list[psutil.Process]) -> float:
    def kilobytes(field: str) -> list[int]:
        statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in processes)
        return [int(status.split(f"{field}:")[1].split()[0]) for status in statuses]

    libraries = kilobytes("RssFile")
    return (sum(kilobytes("VmHWM")) - sum(libraries) + max(libraries)) / 1024
