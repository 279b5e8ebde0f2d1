"""Tests, speed and quality on one GPU, within 8 minutes: `python -m benchmarks.gpu`.

It needs neither Snakemake nor MLflow. Each part runs in a process of its own and has a time limit,
so one that fails or hangs does not hide the others.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
import torch

from benchmarks import gpu_attention, gpu_decoding, gpu_multi30k, gpu_training, options
from nmt.architectures.transformer import PRESETS
from nmt.errors import UserError
from nmt.hardware import choose_device, device_name

_TESTS = Path(__file__).parents[1] / "tests/gpu"
_REHEARSAL = "--device cpu --preset tiny --batch-tokens 256 --seconds 1 --epochs 1 --patience 5"


def run_tests(given: Namespace) -> None:
    command = [sys.executable, "-m", "pytest", "--quiet", str(_TESTS), "-k", given.device]
    sys.exit(subprocess.run(command, cwd=_TESTS.parents[1], check=False).returncode)


# Each part, with the seconds that it may take.
PARTS: dict[str, tuple[Callable[[Namespace], None], int]] = {
    "tests": (run_tests, 140),
    "attention": (gpu_attention.run, 50),
    "training": (gpu_training.run, 150),
    "decoding": (gpu_decoding.run, 30),
    "multi30k": (gpu_multi30k.run, 100),
}


def main() -> None:
    parser = options.parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="to run")
    parser.add_argument("--no-tests", action="store_true", help="leave that part out")
    parser.add_argument("--multi30k", type=options.multi30k, help="a copy; else it is downloaded")
    parser.add_argument("--epochs", type=float, default=6, help="on Multi30k")
    parser.add_argument("--preset", choices=PRESETS, default="big", help="of the timed model")
    parser.add_argument("--batch-tokens", type=int, default=32768, help="in a timed update")
    parser.add_argument("--seconds", type=float, default=15, help="of each training's timing")
    parser.add_argument("--patience", type=float, default=1, help="multiplies the time limits")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu rehearses")
    given = parser.parse_args()

    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    os.environ["PYTHONUNBUFFERED"] = "1"
    try:
        print(f"{device_name(choose_device(given.device))}, torch {torch.__version__}")
    except UserError as error:
        sys.exit(f"{error}\nTo rehearse without a GPU, add: {_REHEARSAL}")

    outcomes = {}
    for name in given.parts:
        if not (name == "tests" and given.no_tests):
            print(f"\n== {name} ==", flush=True)
            (part, limit), began = PARTS[name], time.monotonic()
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                os.environ["TMPDIR"] = scratch  # so that a stopped part leaves no files behind
                outcomes[name] = run_apart(part, given, limit * given.patience)
            print(f"({name}: {outcomes[name]}, {time.monotonic() - began:.0f} s)")
    if failed := [f"{name} {outcome}" for name, outcome in outcomes.items() if outcome != "ok"]:
        sys.exit(f"\nNot all parts finished: {'; '.join(failed)}.")


def run_apart(part: Callable[[Namespace], None], given: Namespace, seconds: float) -> str:
    """Run a part in a new process, and return `ok` or what went wrong."""
    process = multiprocessing.get_context("spawn").Process(target=part, args=(given,))
    process.start()
    process.join(seconds)
    if process.exitcode is not None:
        return "failed" if process.exitcode else "ok"
    for descendant in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            descendant.kill()
    process.kill()
    process.join()
    return f"was stopped after {seconds:.0f} s, which --patience can raise"


if __name__ == "__main__":
    main()
