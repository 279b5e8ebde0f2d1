"""The Muon optimiser, which orthogonalises the momentum of each matrix (Jordan et al. 2024).

It computes the same as `torch.optim.Muon(adjust_lr_fn="match_rms_adamw")`. torch's version always
computes in bfloat16, which on most CPUs takes many times longer than the rest of a step.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from nmt.hardware import device_name, seconds_of
from nmt.training.distributed.workers import Workers

_MOMENTUM = 0.95
_COEFFICIENTS = [(3.4445, -4.7750, 2.0315)] * 5


def orthogonalize(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Bring the singular values of each matrix in `x` [count, rows, columns] close to 1.

    This takes five Newton-Schulz iterations.
    """
    norms = torch.linalg.matrix_norm(x, keepdim=True).clamp(min=1e-7)
    x = torch.div(x, norms, out=torch.empty_like(x, dtype=dtype))
    wide = x.size(1) <= x.size(2)  # either Gram matrix works, so use the smaller
    for a, b, c in _COEFFICIENTS:
        gram = x @ x.mT if wide else x.mT @ x
        factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        factor.diagonal(dim1=1, dim2=2).add_(a)
        x = factor @ x if wide else x @ factor
    return x


class Muon(torch.optim.Optimizer):
    """The Muon optimiser, for one or several workers.

    Every worker holds the whole state. Where it is faster, each worker orthogonalises only its
    share of the matrices, and the workers then exchange the results.
    """

    def __init__(
        self,
        matrices: Iterable[Tensor],
        lr: float,
        weight_decay: float,
        workers: Workers,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})
        self._workers, self._dtype = workers, dtype
        self._shapes: dict[tuple[int, ...], list[Tensor]] = defaultdict(list)
        for matrix in self.param_groups[0]["params"]:
            self._shapes[matrix.shape].append(matrix)
        sizes = [sum(matrix.numel() for matrix in group) for group in self._shapes.values()]
        self._flat = torch.zeros(sum(sizes), dtype=dtype, device=workers.device)
        self._updates = [
            part.view(-1, *shape)
            for part, shape in zip(self._flat.split(sizes), self._shapes, strict=True)
        ]
        if workers.size > 1 and not self._sharing_pays():
            self._workers = Workers(device=workers.device)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        """Update all matrices of one shape together, so that a GPU runs a few large kernels."""
        share = slice(self._workers.rank, None, self._workers.size)
        if self._workers.size > 1:
            self._flat.zero_()
        for matrices, updates in zip(self._shapes.values(), self._updates, strict=True):
            grads: list[Any] = [matrix.grad for matrix in matrices]
            momenta = [*map(self._momentum, matrices)]
            torch._foreach_lerp_(momenta, grads, 1 - _MOMENTUM)
            if grads[share]:
                nesterov = torch._foreach_lerp(grads[share], momenta[share], _MOMENTUM)
                updates[share] = orthogonalize(torch.stack(nesterov), self._dtype)
        self._workers.sum_(self._flat)

        rate, decay = self.param_groups[0]["lr"], self.param_groups[0]["weight_decay"]
        for matrices, updates in zip(self._shapes.values(), self._updates, strict=True):
            adam_sized = 0.2 * max(updates.shape[1:]) ** 0.5  # gives updates of AdamW's RMS size
            torch._foreach_mul_(matrices, 1 - rate * decay)
            steps = updates.to(matrices[0].dtype).unbind()
            torch._foreach_sub_(matrices, steps, alpha=rate * adam_sized)

    def _sharing_pays(self) -> bool:
        """Whether dividing the matrices among the workers saves more time than exchanging costs."""
        workers, device = self._workers, self._workers.device
        # CPUs always divide the work: that is faster, and a choice by timing could change when a
        # run resumes. GPUs of different kinds must divide it too. If each computed every matrix,
        # their different rounding would let their weights drift apart.
        if device.type == "cpu" or len(set(workers.gather(device_name(device)))) > 1:
            return True
        work = seconds_of(lambda: [orthogonalize(x, self._dtype) for x in self._updates], device)
        exchange = seconds_of(lambda: workers.sum_(self._flat), device)
        return workers.gather(exchange < work * (1 - 1 / workers.size))[0]

    def _momentum(self, matrix: Tensor) -> Tensor:
        if not self.state[matrix]:
            self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        return self.state[matrix]["momentum"]
