"""Computes the output layer and the cross-entropy together, a slice of positions at a time.

The logits of a whole batch, [N, V], would be its largest tensor by far. They are never stored:
each slice's logits give its loss and its gradients, and are then freed.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from nmt.hardware import is_eager_cpu
from nmt.models.compiling import compilable
from nmt.models.products import linear, weight_gradient
from nmt.models.projection import aligned
from nmt.precision import at_least_float32

# The number of logits in a slice: few enough for a CPU's cache, and enough to keep a GPU busy.
_SLICE = {"cpu": 1 << 22, "cuda": 1 << 28}
_LOG2_E = 1 / math.log(2)


def chunked_cross_entropy(
    features: Tensor,  # [N, D]
    weight: Tensor,  # [V, D]
    bias: Tensor,  # [V]
    targets: Tensor,  # [N]
    scales: Tensor,  # [N]
    smoothing: float,
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the summed loss, each position's NLL [N], and whether each prediction was right [N].

    The loss is label-smoothed, and weighted by `scales`. The NLL is neither. A prediction is right
    if the target was the likeliest token.
    """
    needs_grad = torch.is_grad_enabled()
    return _Chunked.apply(features, weight, bias, targets, scales, smoothing, needs_grad)


def chunked(
    of_slice: Callable[[Tensor, slice], tuple[Tensor, ...]],
    features: Tensor,  # [passes, N, D]
    weight: Tensor,
    bias: Tensor,
) -> tuple[Tensor, ...]:
    """Compute any loss a slice at a time, with autograd. `chunked_cross_entropy` is faster.

    `of_slice` takes a slice's log-probabilities [passes, n, V] and the slice itself. It returns
    their summed loss, followed by any statistics [n]. The result is the total loss, followed by
    those statistics for all N positions.
    """
    inputs = features, weight, bias
    own = [tensor.detach().requires_grad_() for tensor in inputs]
    results = []
    for part in _slices(features.size(1), len(features) * len(weight), features.device):
        logits = linear(own[0][:, part], *aligned(*own[1:]))
        if logits.size(-1) > len(weight):  # only if padded: slicing copies the gradient
            logits = logits[..., : len(weight)]
        loss, *figures = of_slice(at_least_float32(logits).log_softmax(-1), part)
        loss.backward(inputs=own)
        results.append([tensor.detach() for tensor in (loss[None], *figures)])
    losses, *figures = map(torch.cat, zip(*results, strict=True))
    # The slices have already run their backward passes. Each carrier has the value zero, but hands
    # the accumulated gradient to its input when the caller runs `backward`.
    grads: list[Any] = [tensor.grad for tensor in own]
    carriers = [((t - t.detach()) * grad).sum() for t, grad in zip(inputs, grads, strict=True)]
    return losses.sum() + torch.stack(carriers).sum(), *figures


def _slices(positions: int, logits_each: int, device: torch.device) -> list[slice]:
    count = math.ceil(positions / max(256, _SLICE[device.type] // logits_each))
    return [slice(i * positions // count, (i + 1) * positions // count) for i in range(count)]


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
        # A frozen output layer, as with LoRA, needs no gradient, which saves a third of the work.
        trains = needs_grad and any(ctx.needs_input_grad[1:3])
        wanted = (features, weight, bias) if trains else (features,) if needs_grad else ()
        grads = [torch.zeros_like(tensor) for tensor in wanted]
        # Logits are in base 2, since a CPU computes exp2 twice as fast as exp.
        scores, projection = [], aligned(weight, bias * _LOG2_E)
        for part in _slices(len(features), len(weight), features.device):
            scored, gradients = _score_slice(
                features[part], *projection, targets[part], scales[part], smoothing, len(grads)
            )
            scores.append(scored)
            if needs_grad:
                grads[0][part] = gradients[0]
            if trains:
                grads[1] += gradients[1][: len(weight)]
                grads[2] += gradients[2][: len(weight)]
        log_totals, nll, correct = map(torch.cat, zip(*scores, strict=True))

        # The uniform part of label smoothing needs only the mean logit, so no pass over the logits.
        mean_weight = weight.mean(0)
        uniform_loss = log_totals - (features * mean_weight).sum(-1) - bias.mean()
        losses = (1 - smoothing) * nll + smoothing * uniform_loss
        if needs_grad:
            grads[0] -= smoothing * scales[:, None] * mean_weight
        if trains:
            grads[1] -= smoothing / len(weight) * (scales[:, None] * features).sum(0)
            grads[2] -= smoothing / len(weight) * scales.sum()

        ctx.save_for_backward(*grads)
        ctx.mark_non_differentiable(nll, correct)
        return (losses * scales).sum(), nll, correct

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        grads = [grad * upstream[0] for grad in ctx.saved_tensors]
        return *grads, *[None] * (7 - len(grads))


@compilable
def _score_slice(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    targets: Tensor,
    scales: Tensor,
    smoothing: float,
    gradients: int,
) -> tuple[tuple[Tensor, ...], tuple[Tensor, ...]]:
    """Each position's log-sum-exp, NLL and accuracy; and the gradients of x, weight and bias.

    `gradients` is how many of those are wanted: 0, 1 or 3. `bias` is already in base 2.
    """
    gold = targets[:, None]
    logits = linear(x * _LOG2_E, weight, bias)  # [rows, V]
    narrow = logits.dtype
    # Training on a CPU skips this slow cast. Its sums still accumulate in float32.
    if not (gradients and is_eager_cpu(x) and narrow == torch.bfloat16):
        logits = logits.to(scales.dtype)
    top, gold_logit = logits.amax(-1, keepdim=True), logits.gather(1, gold)
    exp_logits = logits.sub_(
        top
    ).exp2_()  # unnormalised: `factor` divides by the total more cheaply
    total = exp_logits.sum(-1, keepdim=True).to(scales.dtype)
    log_total = top + total.log2()
    scores = (
        log_total[:, 0] / _LOG2_E,
        (log_total - gold_logit)[:, 0] / _LOG2_E,
        (gold_logit >= top)[:, 0],
    )
    if not gradients:
        return scores, ()
    # The gradient of the logits is the prediction less the target.
    target, factor = (1 - smoothing) * total, scales[:, None] / total
    if torch.compiler.is_compiling():  # compiled, a comparison is fused but a scatter is float32
        error = exp_logits - target * (torch.arange(len(weight), device=x.device) == gold)
    else:
        error = exp_logits.scatter_add_(1, gold, -target.to(exp_logits.dtype))
    error = error.to(narrow)  # cast once, or autocast would cast for each product
    of_x = linear(error, weight.T) * factor
    if gradients == 1:
        return scores, (of_x,)
    return scores, (of_x, weight_gradient(error, x * factor), factor[:, 0] @ error)
