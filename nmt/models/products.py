"""Large float32 matrix products, computed with AVX-512 on AMD's processors too.

torch multiplies float32 matrices with MKL, which uses AVX-512 only on Intel's processors. torch
also contains oneDNN, which uses AVX-512 on AMD's as well, and is up to twice as fast there. On all
other hardware, these functions call torch's usual ones.
"""

from typing import Any

import torch
from torch import Tensor, nn

from nmt.hardware import is_eager_cpu
from nmt.precision import product_type

_CPU = torch.cpu.get_capabilities()
PREFERS_ONEDNN = (
    torch.backends.mkldnn.is_available()
    and _CPU.get("cpu_name", "").startswith("AMD")
    and bool(_CPU.get("avx512_f"))
)
# The fewest multiplications for which oneDNN is used. It generates code for each new shape, and a
# smaller product does not repay that time.
SMALLEST_FOR_ONEDNN = 28_000_000


class Linear(nn.Linear):
    """`nn.Linear`, computed by `linear`."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x` […, K] times the transpose of `weight` [N, K], plus `bias` [N]."""
    if not _suits_onednn(x, weight):
        return nn.functional.linear(x, weight, bias)
    return _ByOneDnn.apply(x, weight, bias)


def weight_gradient(upstream: Tensor, x: Tensor) -> Tensor:
    """A linear layer's weight gradient [N, K], from its output's gradient [M, N] and `x` [M, K]."""
    if not _suits_onednn(upstream.T, x.T):
        return upstream.T @ x
    # oneDNN copies its left operand if that is transposed, so the narrower one goes on the left.
    if upstream.size(1) > x.size(1):
        return linear(x.T, upstream.T).T
    return linear(upstream.T, x.T)


def _suits_onednn(x: Tensor, weight: Tensor) -> bool:
    return (
        PREFERS_ONEDNN
        and is_eager_cpu(x)
        and x.numel() * weight.size(0) >= SMALLEST_FOR_ONEDNN
        and product_type(x) == weight.dtype == torch.float32
    )


class _ByOneDnn(torch.autograd.Function):
    """oneDNN's product, with the gradient that torch does not define for it."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        # oneDNN is only fast on a weight that is dense, by rows or by columns.
        weight = weight if weight.T.is_contiguous() else weight.contiguous()
        bias = None if bias is None else bias.contiguous()
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        of_x, of_weight, of_bias = ctx.needs_input_grad
        rows = upstream[0].reshape(-1, len(weight))
        return (
            linear(upstream[0], weight.T) if of_x else None,
            weight_gradient(rows, x.reshape(len(rows), -1)) if of_weight else None,
            rows.sum(0) if of_bias else None,
        )
