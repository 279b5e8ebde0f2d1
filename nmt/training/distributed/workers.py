"""The group of processes that train one model together, and their collective operations."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from nmt.errors import TransientError

T = TypeVar("T")

_TIMEOUT = timedelta(minutes=10)  # how long to wait for a worker that does not answer


@contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise TransientError(
            "A worker has died or cannot be reached, perhaps for lack of memory. Run the same "
            f"command to resume from the last checkpoint. torch reports: {str(error)[:200]}"
        ) from None


@dataclass(frozen=True)
class Workers:
    """This process's rank, and the collective operations. The default is a lone CPU worker."""

    rank: int = 0
    size: int = 1
    device: torch.device = torch.device("cpu")  # noqa: RUF009

    @classmethod
    def join(cls, rendezvous: str, device: torch.device) -> "Workers":
        """Join the process group of the workers that torchrun started."""
        rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        backend = "gloo"
        if device.type == "cuda":
            torch.cuda.set_device(device)
            backend = "cpu:gloo,cuda:nccl"
        dist.init_process_group(backend, rendezvous, timeout=_TIMEOUT, rank=rank, world_size=size)
        workers = cls(rank, size, device)
        # Make NCCL allocate its buffers now, before the model fills the GPU.
        workers.sum_(torch.zeros(1, device=device))
        return workers

    @property
    def is_first(self) -> bool:
        """Whether this is rank 0, the only worker that writes files."""
        return self.rank == 0

    def sum_(self, tensor: Tensor) -> Tensor:
        if self.size > 1:
            with _explaining_failure():
                dist.all_reduce(tensor)
        return tensor

    def start_sum_(self, tensor: Tensor) -> Callable[[], None]:
        """Start an asynchronous all-reduce.

        Call the returned function before using `tensor` again.
        """
        with _explaining_failure():
            work = dist.all_reduce(tensor, async_op=True)

        def finish() -> None:
            with _explaining_failure():
                work.wait()  # on a GPU this blocks the CUDA stream, and not the host

        return finish

    def broadcast_(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite every worker's `tensors` with the first worker's."""
        if self.size > 1:
            with _explaining_failure():
                for tensor in tensors:
                    dist.broadcast(tensor, 0)

    def gather(self, value: T) -> list[T]:
        """Every worker's value, by rank. Values are pickled, so they should be small."""
        values = [value] * self.size
        if self.size > 1:
            with _explaining_failure():
                dist.all_gather_object(values, value)
        return values

    def wait(self) -> None:
        """A barrier: return once every worker has called this."""
        self.sum_(torch.zeros(1))
