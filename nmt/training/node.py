"""Starts the training workers of one machine. Under Slurm, this runs once on each node."""

import argparse
import logging
import os
import signal
import socket
import sys
import tempfile
import time
from pathlib import Path

import torch
from torch.distributed import run as torchrun
from torch.distributed.elastic.multiprocessing import PContext, SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

from nmt.storage import replacing, size_of
from nmt.tracking.failures import start_logging
from nmt.tracking.journal import Journal
from nmt.training.checkpointing.saving import SIGNALS
from nmt.training.spec import TrainingSpec

log = logging.getLogger(__name__)

# Several one-thread workers are faster than one worker with several threads, up to this many.
_MAX_CPU_WORKERS = 4
# In bytes of weights. On a CPU, a larger starting model trains in one worker with all the threads,
# because it gains from threads, and a copy for each worker would cost too much memory.
_LARGE_MODEL = 200e6
_SAVING_SECONDS = 600  # time for workers to finish a validation and save after a signal


def run_node(spec_file: Path, threads: int, nodes: int = 1) -> int:
    """Train on this machine's GPUs or cores, as one of `nodes` machines. Return an exit status."""
    spec = TrainingSpec.model_validate_json(spec_file.read_bytes())
    is_large = spec.start and size_of(spec.start.folder) > _LARGE_MODEL and not spec.training.fsdp
    workers = count_workers(spec.training.device, 1 if is_large else threads)
    if workers * nodes == 1:
        from nmt.training.worker import work  # a slow import, which torchrun's path skips

        return work(spec, threads)
    return run_workers("nmt.training.worker", spec_file, workers, threads, nodes)


def run_workers(module: str, spec_file: Path, workers: int, threads: int, nodes: int) -> int:
    """Start this node's workers through torchrun, each as `python -m MODULE SPEC RENDEZVOUS`."""
    _allow_time_to_save()
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(max(1, threads // workers))
    os.environ["NMT_PARENT"] = str(os.getpid())
    with tempfile.TemporaryDirectory(prefix="nmt-") as scratch:
        if nodes > 1:
            options, rendezvous = _rendezvous_across_nodes(spec_file.with_suffix(".endpoint"))
        else:
            options, rendezvous = _rendezvous_on_loopback(scratch)
        arguments = [
            f"--nnodes={nodes}",
            f"--nproc-per-node={workers}",
            f"--log-dir={scratch}",
            f"--signals-to-handle={','.join(number.name for number in SIGNALS)}",
            *options,
            *("--module", module, str(spec_file), rendezvous),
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


def _allow_time_to_save() -> None:
    """Give workers longer to save after a signal than the 30 seconds that torchrun allows.

    torch 2.13 has a setting for this but torch 2.11 has none, so this patches `PContext.close`,
    which both use. When a worker fails, that method is called without a signal, so the other
    workers are still stopped within 30 seconds.
    """
    close = PContext.close

    def close_patiently(
        self: PContext, death_sig: signal.Signals | None = None, timeout: int = 30
    ) -> None:
        close(self, death_sig, max(timeout, _SAVING_SECONDS) if death_sig else timeout)

    PContext.close = close_patiently  # type: ignore[method-assign]


def count_workers(device: str, threads: int) -> int:
    """The number of workers on this node: one for each GPU, or else a few for the cores."""
    if device != "cpu" and torch.cuda.is_available():
        return torch.cuda.device_count()
    # If Slurm granted GPUs but the training runs on the CPU, start one CPU worker for each of them.
    if granted := os.environ.get("SLURM_GPUS_ON_NODE"):
        return int(granted)
    return min(threads, _MAX_CPU_WORKERS)


def _rendezvous_across_nodes(note: Path) -> tuple[list[str], str]:
    """Set up the rendezvous of several nodes. Return torchrun's arguments and the init method.

    The first node picks a free port and writes it to the shared file `note`.
    """
    rank = int(os.environ["SLURM_NODEID"])
    if rank == 0:
        with socket.socket() as probe, replacing(note) as draft:
            probe.bind(("127.0.0.1", 0))
            draft.write_text(f"{socket.gethostname()}:{probe.getsockname()[1]}")
    # List the folder, because NFS caches that a file is missing and `exists` would stay false.
    while note not in note.parent.iterdir():
        time.sleep(0.2)
    return [f"--rdzv-endpoint={note.read_text()}", f"--node-rank={rank}"], "env://"


def _rendezvous_on_loopback(scratch: str) -> tuple[list[str], str]:
    """Set up the rendezvous on a single node. Return torchrun's arguments and the init method.

    It uses files, because torch's TCP store would listen on all network interfaces.
    """
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = loopback
    os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"
    options = [
        "--rdzv-backend=c10d",
        f"--rdzv-endpoint={scratch}/agent",
        "--rdzv-conf=store_type=file",
        "--local-addr=127.0.0.1",
    ]
    return options, f"file://{scratch}/workers"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("spec_file", type=Path)
    parser.add_argument("threads", type=int)
    parser.add_argument("nodes", type=int, nargs="?", default=1)
    given = parser.parse_args()
    journal = Journal(TrainingSpec.model_validate_json(given.spec_file.read_bytes()).journal)
    start_logging(journal if given.nodes == 1 else None)  # a lone worker runs in this process
    sys.exit(run_node(**vars(given)))


if __name__ == "__main__":
    main()
