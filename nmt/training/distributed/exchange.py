"""The all-reduce that sums one step's gradient over the workers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from nmt.errors import UserError
from nmt.training.distributed.workers import Workers

_MOST_IN_BFLOAT16 = 64  # the most workers whose gradients are summed in bfloat16
_BUCKET = 1 << 23  # parameters in a bucket: enough to fill a fast link, fewer than a large layer


class Exchange:
    """Sums the whole gradient buffer in one float32 all-reduce, after the last backward pass."""

    def __init__(self, buffer: Tensor, workers: Workers) -> None:
        self._buffer, self._workers = buffer, workers

    @contextmanager
    def during_last_backward(self) -> Iterator[None]:
        """A context for an update's last backward pass. A worker with no sentences skips it."""
        yield

    def finish(self) -> None:
        """Leave the sum over all workers in the buffer."""
        self._workers.sum_(self._buffer)


@dataclass(frozen=True)
class _Bucket:
    """Neighbouring parameters, whose gradients are sent together."""

    parameters: Sequence[Tensor]
    span: slice


class OverlappedExchange(Exchange):
    """Sends each bucket of gradients as soon as the backward pass has completed it.

    Every worker sends every bucket once an update and in the same order, even if a pass fails. If a
    worker runs out of memory halfway, the buckets that it has sent were complete, and stay valid.
    They were sent as copies, so the worker can redo its share to fill the remaining buckets.

    Gradients that were computed in bfloat16 are also summed in bfloat16. That adds an error which
    grows with the number of workers, from 0.25% for 2 to 1% for 64, so above 64 workers the sum is
    in float32. Other precisions, and the step's statistics (the tally), always use float32.
    """

    def __init__(
        self, buffer: Tensor, workers: Workers, parameters: Sequence[Tensor], precision: torch.dtype
    ) -> None:
        """`buffer` holds the gradients of `parameters` in their order, and then the tally."""
        super().__init__(buffer, workers)
        self._buckets = _cut_into_buckets(parameters)
        is_safe = precision == torch.bfloat16 and workers.size <= _MOST_IN_BFLOAT16
        dtype = torch.bfloat16 if is_safe else buffer.dtype
        self._copy = buffer.new_empty(sum(map(torch.numel, parameters)), dtype=dtype)
        self._sent: list[Callable[[], None]] = []  # each waits for one bucket's sum

    @contextmanager
    def during_last_backward(self) -> Iterator[None]:
        missing = [set(bucket.parameters) for bucket in self._buckets]

        def arrived(number: int, parameter: Tensor) -> None:
            if parameter not in missing[number]:  # so an incomplete gradient may have been sent
                raise UserError(
                    "A method adds to a gradient twice in one backward pass, as reentrant "
                    "checkpointing does. Set `training.overlap_exchange: false`."
                )
            missing[number].remove(parameter)
            while len(self._sent) < len(missing) and not missing[len(self._sent)]:
                self._send_next()

        with ExitStack() as hooks:
            for number, bucket in enumerate(self._buckets):
                for parameter in bucket.parameters:
                    hook = parameter.register_post_accumulate_grad_hook(partial(arrived, number))
                    hooks.enter_context(hook)
            yield

    def finish(self) -> None:
        while len(self._sent) < len(self._buckets):
            self._send_next()
        size = len(self._copy)
        self._workers.sum_(self._buffer[size:])
        for wait in self._sent:
            wait()
        self._sent.clear()
        self._buffer[:size].copy_(self._copy)

    def _send_next(self) -> None:
        span = self._buckets[len(self._sent)].span
        self._sent.append(self._workers.start_sum_(self._copy[span].copy_(self._buffer[span])))


def _cut_into_buckets(parameters: Sequence[Tensor]) -> list[_Bucket]:
    """Group the parameters from the last to the first, the order of the backward pass."""
    buckets, members = list[_Bucket](), list[Tensor]()
    start = stop = sum(map(torch.numel, parameters))
    for parameter in reversed(parameters):
        # Close the bucket before it overflows. Otherwise a layer could share one with the large
        # tied embeddings, whose gradient is complete last, and would have to wait for them.
        if members and stop - start + parameter.numel() > _BUCKET:
            buckets.append(_Bucket(members, slice(start, stop)))
            members, stop = [], start
        members.append(parameter)
        start -= parameter.numel()
    return [*buckets, _Bucket(members, slice(start, stop))]
