"""Projection and cross-entropy together, a slice of positions at a time.

The logits of a whole batch, [N, V], would be its largest tensor by far. Here they never exist:
each slice gives its loss and its gradients, and is dropped.
"""

from typing import Any

import torch
from torch import Tensor

# Logits in a slice. A CPU's should stay in its cache; a GPU's should keep it busy.
_SLICE = {"cpu": 1 << 21, "cuda": 1 << 28}


def chunked_cross_entropy(
    features: Tensor,  # [N, D]
    weight: Tensor,  # [V, D]
    bias: Tensor,  # [V]
    targets: Tensor,  # [N]
    scales: Tensor,  # [N]
    smoothing: float,
) -> tuple[Tensor, Tensor, Tensor]:
    """Return Σ scale × smoothed loss; and for each position, its plain NLL and if it was right."""
    needs_grad = torch.is_grad_enabled()
    return _Chunked.apply(features, weight, bias, targets, scales, smoothing, needs_grad)


class _Chunked(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        features: Tensor,
        weight: Tensor,
        bias: Tensor,
        targets: Tensor,
        scales: Tensor,
        smoothing: float,
        needs_grad: bool,
    ) -> tuple[Tensor, Tensor, Tensor]:
        size, vocabulary = len(features), len(weight)
        losses, nll = scales.new_empty(size), scales.new_empty(size)
        correct = torch.empty_like(targets, dtype=torch.bool)
        grads = [torch.zeros_like(t) for t in (features, weight, bias)] if needs_grad else []

        rows = max(256, _SLICE[features.device.type] // vocabulary)
        for start in range(0, size, rows):
            part = slice(start, start + rows)
            x, gold, scale = features[part], targets[part, None], scales[part, None]
            log_probs = torch.addmm(bias, x, weight.T).log_softmax(-1, dtype=scales.dtype)
            nll[part] = -log_probs.gather(1, gold)[:, 0]
            correct[part] = -nll[part] >= log_probs.amax(-1)
            losses[part] = (1 - smoothing) * nll[part] - smoothing * log_probs.mean(-1)
            if needs_grad:
                # The gradient of the logits is the prediction less the smoothed target.
                error = log_probs.exp_().sub_(smoothing / vocabulary)
                error.scatter_add_(1, gold, torch.full_like(scale, smoothing - 1))
                grads[0][part] = (error @ weight) * scale
                grads[1] += error.T @ (x * scale)
                grads[2] += scale[:, 0] @ error

        ctx.save_for_backward(*grads)
        ctx.mark_non_differentiable(nll, correct)
        return (losses * scales).sum(), nll, correct

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        return *(grad * upstream[0] for grad in ctx.saved_tensors), None, None, None, None
