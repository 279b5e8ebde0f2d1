"""Computing an update's gradient when the layers are sharded across the workers by FSDP."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from nmt.data.batch import Batch, Example
from nmt.errors import UserError
from nmt.training.distributed.shards import is_shard, local_shard
from nmt.training.update.gradients import Gradients
from nmt.training.update.tasks import Task


class ShardedGradients(Gradients):
    """`Gradients` for FSDP, which communicates in every forward and backward pass.

    All workers must therefore make the same number of passes. A worker with fewer micro-batches
    makes extra passes with a weight of zero, and no worker can retry alone after running out of
    memory.
    """

    def compute(self, tasks: Sequence[Task], seed: int) -> Tensor:
        for parameter in filter(is_shard, self._network.parameters()):
            parameter.grad = None
        tally = super().compute(tasks, seed)
        # FSDP averages over the workers, but we need the sum.
        for gradient in self._shards():
            local_shard(gradient).mul_(self._workers.size)
        return tally

    def _shards(self) -> list[Tensor]:
        parameters = filter(is_shard, self._network.parameters())
        return [parameter.grad for parameter in parameters if parameter.grad is not None]

    def _passes(self, shares: Sequence[tuple[Task, list[Example]]]) -> list[tuple[Task, Batch]]:
        passes = []
        for task, examples in shares:
            own = super()._passes([(task, examples)])
            if missing := max(self._workers.gather(len(own))) - len(own):
                filler = examples[:1] or task.stream.examples(0, self._workers.size)[:1]
                own += super()._passes([(replace(task, weight=0.0), filler)]) * missing
            passes += own
        return passes

    def _accumulate(self, task: Task, batch: Batch, is_last: bool) -> Tensor:
        try:
            return super()._accumulate(task, batch, is_last) * bool(task.weight)
        except torch.OutOfMemoryError:
            raise UserError(
                f"Memory ran out with micro-batches of {self.micro_batches.tokens:,} tokens, and "
                "they cannot shrink automatically under FSDP. Lower "
                "`training.micro_batch_tokens`, or use more GPUs."
            ) from None
