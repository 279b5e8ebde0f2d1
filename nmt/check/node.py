"""The probes that run on each node of a check's job: `python -m nmt.check.node KEY`."""

import fcntl
import logging
import os
import platform
import sys
from importlib import import_module, metadata
from logging.handlers import BufferingHandler
from pathlib import Path

from nmt.check.dag import chosen_jobs
from nmt.check.findings import Board, Status, Topic
from nmt.errors import UserError
from nmt.locks import Lock
from nmt.plan.plan import Plan
from nmt.plan.store import Store

Result = tuple[Status, str]


def probe_environment(stages: list[str]) -> Result:
    """Test whether this node can import the stages' modules.

    Writing needs no test of its own, because this finding reaches the user only if the node can
    write it to the output folder.
    """
    try:
        for stage in stages:
            import_module(f"nmt.stages.{stage}")
    except (ImportError, OSError) as error:
        return Status.FAILED, (
            f"Jobs cannot load nmt: {error}. Run `module load` for what it needs before you start "
            "the run, or install nmt for these nodes' operating system."
        )
    return Status.OK, (
        "Jobs can write to the output folder, and load nmt with "
        f"Python {platform.python_version()} and torch {metadata.version('torch')}."
    )


def probe_lock(lock: Lock, host: str) -> Result:
    """Test whether this node sees the lock that `nmt check` is holding on `host`."""
    with lock.path.open("rb") as file:
        try:  # shared, so that two probes on one node do not refuse each other
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return Status.OK, f"A file lock taken on {host} also holds here."
        except OSError:  # the file system has no `flock`
            pass
    if lock.has_heartbeat():
        return Status.WARNING, (
            f"A lock taken on {host} does not hold on this node, so nmt falls back on heartbeat "
            "files, which do work. After a node dies, the next job or run waits up to a minute. "
            "To avoid that, put `output` on a file system whose `flock` works across nodes."
        )
    return Status.FAILED, (
        f"A lock taken on {host} does not hold on this node. The heartbeat file that nmt falls "
        "back on is not updated here either, so two runs could overwrite each other. Put `output` "
        "on another shared file system."
    )


def probe_gpus(device_name: str, submitted: bool) -> Result:
    """Multiply two matrices on each GPU, and compare the product with the CPU's."""
    import torch

    from nmt.hardware import choose_device

    if device_name == "cpu":
        if submitted and os.environ.get("SLURM_GPUS_ON_NODE"):
            return Status.WARNING, (
                "`training.device` is cpu, so the GPUs that jobs ask for stay idle. Remove that "
                "setting, unless you are only testing the workflow."
            )
        return Status.OK, "`training.device` is cpu, so no GPU is used."
    logging.getLogger("nmt.hardware").addHandler(warnings := BufferingHandler(capacity=100))
    names, matrix = [], torch.randn(512, 512)
    try:
        for index in range(max(1, torch.cuda.device_count())):
            if (device := choose_device(device_name, index)).type == "cuda":
                on_gpu = matrix.to(device)
                if not torch.allclose((on_gpu @ on_gpu).cpu(), matrix @ matrix, 0.01, 0.5):
                    raise RuntimeError(f"GPU {index} gives a wrong product")
                names.append(torch.cuda.get_device_name(device))
    except UserError as error:
        return Status.FAILED, str(error)
    except RuntimeError as error:
        return Status.FAILED, (
            f"torch fails on a GPU: {error!s:.200}. Report it to your cluster's administrators."
        )
    if warnings.buffer:
        return Status.WARNING, warnings.buffer[0].getMessage()
    if names:
        return Status.OK, f"torch computes on {len(names)} × {' or '.join(sorted(set(names)))}."
    if submitted:
        return Status.WARNING, "Jobs get no GPU, so they run on the CPU. Set `gpu` in the profile."
    return Status.OK, "There is no GPU, so jobs run on the CPU."


def main(key: str, submitted: bool) -> None:
    store = Store(Path())
    job = Plan.load(store).jobs[key]
    board, given = Board(store, job.stage), job.arguments
    node = os.environ.get("SLURMD_NODENAME", platform.node()) if submitted else ""

    def post(topic: Topic, result: Result) -> None:
        board.post(result[0], topic, result[1], node)

    stages = chosen_jobs(store)[job.stage]
    post(Topic.FILES, environment := probe_environment(stages))
    if submitted:
        post(Topic.LOCKS, probe_lock(Lock(Path(given["lock"])), given["host"]))
    if given["device"] and environment[0] is Status.OK:
        post(Topic.GPUS, probe_gpus(given["device"], submitted))


if __name__ == "__main__":
    main(sys.argv[1], submitted="--submitted" in sys.argv)
