"""Tests the network with an all-reduce, between workers that are started as in a training.

Each node runs `python -m nmt.check.exchange launch SPEC THREADS NODES`. torchrun then starts this
module again for each worker, with the arguments SPEC and RENDEZVOUS.
"""

import os
import sys
import time
from pathlib import Path

import torch

from nmt.check.findings import Board, Status, Topic
from nmt.errors import UserError
from nmt.hardware import choose_device
from nmt.plan.store import Store
from nmt.training.distributed.workers import Workers
from nmt.training.node import count_workers, run_workers
from nmt.training.spec import TrainingSpec

_MEGABYTES = {"cpu": 16, "cuda": 256}
_REPEATS = 5


def launch(spec_file: Path, threads: int, nodes: int) -> int:
    workers = count_workers(_device_name(spec_file), threads)
    if workers * nodes == 1:
        _post(Status.OK, "A training has one worker, so it exchanges no gradients.")
        return 0
    return run_workers("nmt.check.exchange", spec_file, workers, threads, nodes)


def work(spec_file: Path, rendezvous: str) -> None:
    device = choose_device(_device_name(spec_file), int(os.environ["LOCAL_RANK"]))
    workers, megabytes = Workers.join(rendezvous, device), _MEGABYTES[device.type]
    tensor = torch.full([megabytes * 250_000], workers.rank + 1.0, device=device)
    if not (workers.sum_(tensor) == workers.size * (workers.size + 1) / 2).all():
        raise UserError(f"The all-reduce test gave worker {workers.rank} a wrong sum.")
    workers.wait()
    began = time.monotonic()
    for _ in range(_REPEATS):
        workers.sum_(tensor.zero_())
    tensor[0].item()  # waits for a GPU
    seconds = (time.monotonic() - began) / _REPEATS
    if workers.is_first:
        _post(
            Status.OK,
            f"{workers.size} workers sum {megabytes} MB in {1000 * seconds:,.0f} ms, or "
            f"{megabytes / 1000 / seconds:.2g} GB/s, through "
            f"{'NCCL' if device.type == 'cuda' else 'gloo'}.",
        )
    workers.wait()


def _device_name(spec_file: Path) -> str:
    return TrainingSpec.model_validate_json(spec_file.read_bytes()).training.device


def _post(status: Status, text: str) -> None:
    Board(Store(Path()), "train").post(status, Topic.WORKERS, text)


if __name__ == "__main__":
    if sys.argv[1] == "launch":
        sys.exit(launch(Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])))
    work(Path(sys.argv[1]), sys.argv[2])
    os._exit(0)  # gloo's threads now and then abort an interpreter that is shutting down
