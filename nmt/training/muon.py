"""Muon: momentum, made orthogonal matrix by matrix (Jordan et al. 2024).

It matches `torch.optim.Muon(adjust_lr_fn="match_rms_adamw")`. That one always works in
bfloat16, which on most CPUs takes many times longer than the rest of an update.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from nmt.training.workers import Workers

_MOMENTUM = 0.95
_COEFFICIENTS = [(3.4445, -4.7750, 2.0315)] * 5


def orthogonalize(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Bring the singular values of each of [count, rows ≤ columns] near 1, by Newton-Schulz."""
    x = x / torch.linalg.matrix_norm(x, keepdim=True).clamp(min=1e-7)
    x = x.to(dtype)
    for a, b, c in _COEFFICIENTS:
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    """Each worker holds all of the state, and orthogonalises its share of the matrices."""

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
            self._shapes[tuple(sorted(matrix.shape))].append(matrix)
        sizes = [sum(matrix.numel() for matrix in group) for group in self._shapes.values()]
        self._flat = torch.zeros(sum(sizes), dtype=dtype, device=workers.device)
        self._updates = [
            part.view(-1, *shape)
            for part, shape in zip(self._flat.split(sizes), self._shapes, strict=True)
        ]

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        share = slice(self._workers.rank, None, self._workers.size)
        self._flat.zero_()
        for matrices, updates in zip(self._shapes.values(), self._updates, strict=True):
            for matrix in matrices:
                if not self.state[matrix]:
                    self.state[matrix]["momentum"] = torch.zeros_like(matrix)
                self.state[matrix]["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
            if mine := [_wide(self._nesterov(matrix)) for matrix in matrices[share]]:
                updates[share] = orthogonalize(torch.stack(mine), self._dtype)
        self._workers.sum_(self._flat)

        rate, decay = self.param_groups[0]["lr"], self.param_groups[0]["weight_decay"]
        for matrices, updates in zip(self._shapes.values(), self._updates, strict=True):
            adam_sized = 0.2 * updates.size(-1) ** 0.5  # so that the two take the same rates
            for matrix, update in zip(matrices, updates, strict=True):
                _wide(matrix).mul_(1 - rate * decay).sub_(update, alpha=rate * adam_sized)

    def _nesterov(self, matrix: Tensor) -> Tensor:
        assert matrix.grad is not None
        return matrix.grad.lerp(self.state[matrix]["momentum"], _MOMENTUM)


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.size(0) > matrix.size(1) else matrix
