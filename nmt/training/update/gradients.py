"""Computes one step's gradient, summed over micro-batches, tasks and workers."""

import logging
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import fields

import torch
from torch import Tensor

from nmt.data.batch import Batch, Example, batches
from nmt.errors import UserError
from nmt.hardware import unless_out_of_memory
from nmt.models.compiling import compiling
from nmt.models.interface import Seq2Seq
from nmt.precision import choose_precision, mixed_precision, no_tf32_in_float32
from nmt.training.distributed.exchange import Exchange, OverlappedExchange
from nmt.training.distributed.shards import is_shard, local_shard, total_norm
from nmt.training.distributed.workers import Workers
from nmt.training.update.loss_scale import LossScale
from nmt.training.update.micro_batches import MicroBatches
from nmt.training.update.objectives import Tally
from nmt.training.update.tasks import Task

log = logging.getLogger(__name__)


class Gradients:
    """Computes an update's gradient into one flat buffer. Each parameter's `grad` is a view of it.

    An `Exchange` sums the buffer over the workers. torch's DistributedDataParallel is not used,
    because it would not let a worker redo its share after running out of memory, or sit out a step
    whose batch has fewer sentences than there are workers.
    """

    def __init__(
        self,
        network: Seq2Seq,
        workers: Workers,
        micro_batch_tokens: int,
        precision: str = "auto",
        compiled: bool = False,
        may_fall_back: bool = False,
        overlap: bool = False,
    ) -> None:
        """With `may_fall_back`, training goes on without the compiler if that fails.

        With `overlap`, workers exchange gradients during the last backward pass.
        """
        self._network, self._workers = network, workers
        self.micro_batches = MicroBatches(micro_batch_tokens, workers)
        self._precision, self._compiled, self._may_fall_back = precision, compiled, may_fall_back
        dtype = choose_precision(precision, workers.device)
        self.scale = LossScale(dtype == torch.float16, workers.device)
        self.data_seconds = 0.0  # spent fetching the latest update's examples
        parameters = [p for p in network.parameters() if p.requires_grad and not is_shard(p)]
        sizes = [p.numel() for p in parameters]
        # The step's statistics are stored at the buffer's end, which saves a second all-reduce.
        self._buffer = torch.zeros(sum(sizes) + len(fields(Tally)), device=workers.device)
        self.flat, self._tally = self._buffer.split([sum(sizes), len(fields(Tally))])
        for parameter, grad in zip(parameters, self.flat.split(sizes), strict=True):
            parameter.grad = grad.view_as(parameter)
        self._exchange = Exchange(self._buffer, workers)
        if overlap and workers.size > 1:
            self._exchange = OverlappedExchange(self._buffer, workers, parameters, dtype)

    def compute(self, tasks: Sequence[Task], seed: int) -> Tensor:
        """Fill the parameters' `grad` for the streams' current batches, without advancing them.

        Return the fields of the update's `Tally`, as a tensor that is still on the device.
        """
        began, workers = time.monotonic(), self._workers
        shares = [(task, task.stream.examples(workers.rank, workers.size)) for task in tasks]
        self.data_seconds = time.monotonic() - began
        try:
            self._compute_share(shares, seed)
        except Exception as error:
            if isinstance(error, UserError) or not (self._compiled and self._may_fall_back):
                raise
            self._compiled = False
            self._compute_share(shares, seed)  # raises again if the compiler was not at fault
            log.warning("Compiling failed, so training goes on uncompiled: %.300s", error)
        self._exchange.finish()
        return self._tally.clone()

    def clip_(self, max_norm: float, max_value: float | None = None) -> Tensor:
        """Unscale the gradient and clip it to `max_norm`, unless that is 0. Return its norm.

        A gradient that overflowed is set to zero. While the loss scale can still be lowered, the
        returned norm is then zero. After that it is infinite or NaN, which ends the run as
        diverged.
        """
        scale, shards = self.scale.factor, self._shards()
        # Sum in parts: on a CPU, rounding makes one sum of many millions of squares too low.
        norm = total_norm([*self.flat.split(1 << 20), *shards]) / scale
        finite = norm.isfinite()
        clipping = (max_norm / norm).clamp(max=1) if max_norm else 1.0
        factor = torch.where(finite, clipping / scale, 0.0)
        for part in (self.flat, *map(local_shard, shards)):
            part.nan_to_num_().mul_(factor)
            if max_value:
                part.clamp_(-max_value, max_value)
        self.scale.update(finite)
        return torch.where(finite | (scale <= 1), norm, 0.0)

    def _shards(self) -> list[Tensor]:
        """The gradients that are not in the buffer, because FSDP keeps them."""
        return []

    def _compute_share(self, shares: Sequence[tuple[Task, list[Example]]], seed: int) -> None:
        while not self._try_share(shares, seed):
            log.warning(
                "Out of memory: micro-batches now hold %d tokens.", self.micro_batches.tokens
            )

    def _try_share(self, shares: Sequence[tuple[Task, list[Example]]], seed: int) -> bool:
        torch.manual_seed(seed)
        self._buffer.zero_()
        passes = self._passes(shares)
        for number, (task, batch) in enumerate(passes, 1):
            tally = unless_out_of_memory(self._accumulate, task, batch, number == len(passes))
            if tally is None:
                self.micro_batches.halve(batch)
                return False
            self._tally[: len(tally)] += tally
        return True

    def _passes(self, shares: Sequence[tuple[Task, list[Example]]]) -> list[tuple[Task, Batch]]:
        tokens = self.micro_batches.tokens
        return [(task, batch) for task, examples in shares for batch in batches(examples, tokens)]

    def _accumulate(self, task: Task, batch: Batch, is_last: bool) -> Tensor:
        device = self._workers.device
        with mixed_precision(device, self._precision), compiling(self._compiled):
            loss, tally = task.objective(self._network, batch.to(device))
        exchanging = self._exchange.during_last_backward() if is_last else nullcontext()
        with no_tf32_in_float32(device, self._precision), exchanging:
            (loss * (self.scale.factor * task.scale)).backward()
        return tally
