"""One update's gradient: over micro-batches, tasks and workers."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, fields

import torch
from torch import Tensor

from nmt.data.batch import Batch
from nmt.data.stream import Stream
from nmt.errors import UserError
from nmt.hardware import choose_precision, mixed_precision, unless_out_of_memory
from nmt.models.compiling import compiling
from nmt.models.interface import Seq2Seq
from nmt.training.loss_scale import LossScale
from nmt.training.objectives import Objective, Tally
from nmt.training.workers import Workers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    """Every update adds the loss of one batch from each task."""

    stream: Stream
    objective: Objective


class Gradients:
    """All gradients live in one buffer, which the workers sum once an update.

    DistributedDataParallel would reduce during the backward pass. Then no worker could redo its
    share after running out of memory, or sit out an update with fewer sentences than workers.
    """

    def __init__(
        self,
        network: Seq2Seq,
        workers: Workers,
        micro_batch_tokens: int,
        precision: str = "auto",
        compiled: bool = False,
    ) -> None:
        self._network, self._workers, self._max_tokens = network, workers, micro_batch_tokens
        self._precision, self._compiled = precision, compiled
        narrow = choose_precision(precision, workers.device) == torch.float16
        self.scale = LossScale(narrow, workers.device)
        parameters = [p for p in network.parameters() if p.requires_grad]
        sizes = [p.numel() for p in parameters]
        # The tally rides along at the end, to save a second exchange.
        self._buffer = torch.zeros(sum(sizes) + len(fields(Tally)), device=workers.device)
        self.flat, self._tally = self._buffer.split([sum(sizes), len(fields(Tally))])
        for parameter, grad in zip(parameters, self.flat.split(sizes), strict=True):
            parameter.grad = grad.view_as(parameter)

    def compute(self, tasks: Sequence[Task], seed: int) -> Tensor:
        """Fill the parameters' `grad` for the streams' current batches, without advancing them.

        Return the fields of the `Tally`, still on the device.
        """
        while not self._try_share(tasks, seed):
            log.warning("Out of memory: micro-batches now hold %d tokens.", self._max_tokens)
        self._workers.sum_(self._buffer)
        return self._tally.clone()

    def clip_(self, max_norm: float) -> Tensor:
        """Unscale the gradient and shorten it to `max_norm`, unless that is 0. Return its norm.

        One that overflowed becomes zero. Its norm is zero too while a lower scale may cure that.
        """
        scale = self.scale.factor
        norm = torch.linalg.vector_norm(self.flat) / scale
        finite = norm.isfinite()
        shortening = (max_norm / norm).clamp(max=1) if max_norm else 1.0
        self.flat.nan_to_num_().mul_(torch.where(finite, shortening / scale, 0.0))
        self.scale.update(finite)
        return torch.where(finite | (scale <= 1), norm, 0.0)

    def _try_share(self, tasks: Sequence[Task], seed: int) -> bool:
        workers = self._workers
        torch.manual_seed(seed)
        self._buffer.zero_()
        for task in tasks:
            for batch in task.stream.batches(workers.rank, workers.size, self._max_tokens):
                tally = unless_out_of_memory(self._accumulate, task, batch)
                if tally is not None:
                    self._tally += tally
                elif len(batch) > 1:
                    self._max_tokens = max(batch.source.numel(), batch.target.numel()) // 2
                    return False
                else:
                    raise UserError(
                        "One sentence pair does not fit in memory. Lower "
                        "`training.max_length`, use a smaller model, or ask for more memory."
                    )
        return True

    def _accumulate(self, task: Task, batch: Batch) -> Tensor:
        device = self._workers.device
        with mixed_precision(device, self._precision), compiling(self._compiled):
            loss, tally = task.objective(self._network, batch.to(device))
        (loss * (self.scale.factor / task.stream.tokens)).backward()
        return tally
