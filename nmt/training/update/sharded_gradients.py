"""One update's gradient, where FSDP has shared the layers out among the workers."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from nmt.data.batch import Batch, Example
from nmt.errors import UserError
from nmt.training.distributed.shards import is_shard, own_part
from nmt.training.update.gradients import Gradients
from nmt.training.update.tasks import Task


class ShardedGradients(Gradients):
    """FSDP exchanges each layer's weights and gradients in every pass.

    So all workers must make the same passes. One that has fewer makes further ones with a weight of
    zero, and none can start again by itself after running out of memory.
    """

    def compute(self, tasks: Sequence[Task], seed: int) -> Tensor:
        for parameter in filter(is_shard, self._network.parameters()):
            parameter.grad = None
        tally = super().compute(tasks, seed)
        for gradient in self._shards():  # FSDP gives the mean over the workers, and not the sum
            own_part(gradient).mul_(self._workers.size)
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
                "they cannot shrink by themselves under FSDP. Lower `training.micro_batch_tokens`, "
                "or ask for more GPUs."
            ) from None
