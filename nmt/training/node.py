"""Starting the workers of one machine. Slurm runs it on each node of an allocation."""

import argparse
import logging
import os
import sys
import tempfile
from pathlib import Path

import torch
from torch.distributed import run as torchrun
from torch.distributed.elastic.multiprocessing import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

from nmt.training.saving import SIGNALS
from nmt.training.spec import TrainingSpec
from nmt.training.worker import work

log = logging.getLogger(__name__)

# Workers of one thread beat the threads of one worker, until their shares get too small.
_MAX_CPU_WORKERS = 4


def run_node(spec_file: Path, threads: int, nodes: int = 1, leader: str | None = None) -> int:
    """Train with this machine's GPUs or cores. `leader` is the first node's host:port."""
    spec = TrainingSpec.model_validate_json(spec_file.read_bytes())
    workers = _count_workers(spec.training.device, threads)
    if workers * nodes == 1:
        return work(spec, threads)

    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(max(1, threads // workers))
    os.environ["NMT_PARENT"] = str(os.getpid())
    with tempfile.TemporaryDirectory(prefix="nmt-") as scratch:
        if nodes > 1:
            meeting = [f"--rdzv-endpoint={leader}", f"--node-rank={os.environ['SLURM_NODEID']}"]
            rendezvous = "env://"
        else:
            meeting, rendezvous = _meet_on_loopback(scratch)
        arguments = [
            f"--nnodes={nodes}",
            f"--nproc-per-node={workers}",
            f"--log-dir={scratch}",
            f"--signals-to-handle={','.join(number.name for number in SIGNALS)}",
            *meeting,
            *("--module", "nmt.training.worker", str(spec_file), rendezvous),
        ]
        try:
            torchrun.run(torchrun.parse_args(arguments))
        except SignalException:  # torchrun passed the signal on, and the workers have stopped
            return 1
        except ChildFailedError as error:
            rank, failure = error.get_first_failure()
            log.error("Worker %d ended with status %d.", rank, failure.exitcode)
            return 1
    return 0


def _count_workers(device: str, threads: int) -> int:
    if device != "cpu" and torch.cuda.is_available():
        return torch.cuda.device_count()
    if granted := os.environ.get("SLURM_GPUS_ON_NODE"):  # a rehearsal of the same layout on CPUs
        return int(granted)
    return min(threads, _MAX_CPU_WORKERS)


def _meet_on_loopback(scratch: str) -> tuple[list[str], str]:
    """Meet through files, since torch's TCP store listens on every interface."""
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = loopback
    os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"
    meeting = [
        "--rdzv-backend=c10d",
        f"--rdzv-endpoint={scratch}/agent",
        "--rdzv-conf=store_type=file",
        "--local-addr=127.0.0.1",
    ]
    return meeting, f"file://{scratch}/workers"


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    parser = argparse.ArgumentParser()
    parser.add_argument("spec_file", type=Path)
    parser.add_argument("threads", type=int)
    parser.add_argument("nodes", type=int)
    parser.add_argument("leader")
    sys.exit(run_node(**vars(parser.parse_args())))
