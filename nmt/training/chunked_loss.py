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
        nll, log_totals = torch.empty_like(scales), torch.empty_like(scales)
        correct = torch.empty_like(targets, dtype=torch.bool)
        grads = [torch.zeros_like(t) for t in (features, weight, bias)] if needs_grad else []

        rows = max(256, _SLICE[features.device.type] // len(weight))
        for start in range(0, len(features), rows):
            part = slice(start, start + rows)
            x, gold = features[part], targets[part, None]
            logits = (x @ weight.T).to(scales.dtype).add_(bias)  # [rows, V]
            top, right = logits.amax(-1, keepdim=True), logits.gather(1, gold)
            odds = logits.sub_(top).exp_()  # never normalised: dividing a row's factor is cheaper
            total = odds.sum(-1, keepdim=True)
            log_total = top + total.log()
            log_totals[part], nll[part] = log_total[:, 0], (log_total - right)[:, 0]
            correct[part] = (right >= top)[:, 0]
            if needs_grad:
                # The gradient of the logits is the prediction less the target.
                error = odds.scatter_add_(1, gold, (smoothing - 1) * total)
                factor = scales[part, None] / total
                grads[0][part] = (error @ weight) * factor
                grads[1] += error.T @ (x * factor)
                grads[2] += factor[:, 0] @ error

        # Smoothing's even share of the target needs only the mean logit, and no pass over them.
        mean_weight = weight.mean(0)
        even = log_totals - (features * mean_weight).sum(-1) - bias.mean()
        losses = (1 - smoothing) * nll + smoothing * even
        if needs_grad:
            grads[0] -= smoothing * scales[:, None] * mean_weight
            grads[1] -= smoothing / len(weight) * (scales[:, None] * features).sum(0)
            grads[2] -= smoothing / len(weight) * scales.sum()

        ctx.save_for_backward(*grads)
        ctx.mark_non_differentiable(nll, correct)
        return (losses * scales).sum(), nll, correct

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        return *(grad * upstream[0] for grad in ctx.saved_tensors), None, None, None, None
