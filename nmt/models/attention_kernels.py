"""The attention kernels, and the choice among them. `benchmarks.gpu` times each.

H counts heads, and d is the size of each. Padded queries are [B, T, H, d], and their keys and
values [B, S, H, d]. Packed ones are [N, H, d] and [M, H, d]. A result has its queries' shape.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import pad, scaled_dot_product_attention

from nmt.hardware import is_eager_cpu
from nmt.models.compiling import is_compiling_enabled
from nmt.models.packing import Packing
from nmt.models.sentence_attention import HEAD_SIZES, sentence_attention

log = logging.getLogger(__name__)

_TOLERANCE = 0.02  # several times the rounding of bfloat16
_SHORT = 128  # up to this many keys, or in bfloat16, two plain products beat the fused CPU kernel
_VECTOR = 16  # float32 numbers in an AVX-512 register
# cuDNN's back end is left out, because it builds a new plan for each shape of batch.
FUSED_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]
"""A function that attends from queries to keys and values, for one layout of the sentences."""


@dataclass(frozen=True)
class Padded:
    """Attention within padded sentences."""

    bias: Tensor | None = None  # [B, 1, 1, S], -inf on the keys' padding
    causal: bool = False

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        plain = is_eager_cpu(keys) and (keys.size(1) <= _SHORT or keys.dtype == torch.bfloat16)
        return (_products if plain else _fused)(self, queries, keys, values)

    def select(self, sentences: Tensor) -> "Padded":
        return self if self.bias is None else Padded(self.bias[sentences], self.causal)


@dataclass(frozen=True)
class Packed:
    """Attention within packed sentences."""

    kernel: str
    """One of `KERNELS`."""
    queries: Packing
    keys: Packing
    causal: bool = False

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return KERNELS[self.kernel](self, queries, keys, values)


def choose_kernel(device: torch.device, dtype: torch.dtype, heads: int, size: int) -> str:
    """The first kernel for packed sentences that suits the device, and that works on it."""
    is_half = dtype in (torch.bfloat16, torch.float16)
    if not (
        device.type == "cuda" and is_half and torch.cuda.get_device_capability(device) >= (8, 0)
    ):
        return "padded"
    suitable = {
        # Triton needs what the compiler needs, so it follows the compiler's setting.
        "sentence": is_compiling_enabled() and size in HEAD_SIZES,
        "flash": size % 8 == 0 and size <= 128,
    }
    working = (
        k for k, suits in suitable.items() if suits and _works(k, device, dtype, heads, size)
    )
    return next(working, "padded")


@cache
@torch.inference_mode(False)
def _works(kernel: str, device: torch.device, dtype: torch.dtype, heads: int, size: int) -> bool:
    """Compare a kernel's results and gradients with plain products in float32, once in a process.

    GPUs, drivers and versions of Triton vary, and a faulty kernel could spoil a training unnoticed.
    """
    generator = torch.Generator().manual_seed(0)  # leaves training's random state untouched
    try:
        for longest, causal in product((20, 40, 150), (False, True)):  # each size of tile
            own = Packing.of(np.array([longest, 3]), longest, device)
            other = own if causal else Packing.of(np.array([5, longest - 2]), longest, device)
            drawn = torch.randn(4, longest + 3, heads, size, generator=generator).to(device, dtype)
            found = _with_gradients(Packed(kernel, own, other, causal), drawn)
            expected = _with_gradients(Packed("products", own, other, causal), drawn.float())
            if not (found - expected).norm() < _TOLERANCE * expected.norm():
                raise ArithmeticError("its results are wrong")
    except torch.OutOfMemoryError:
        raise
    except Exception as error:
        log.warning(
            "The attention kernel `%s` fails here, so another is used: %.300s", kernel, error
        )
        return False
    return True


def _with_gradients(layout: Packed, drawn: Tensor) -> Tensor:
    """Run a kernel forward and backward. Return its output and three gradients as [N, 4, H, d].

    `drawn` [4, N, H, d] holds the queries, the keys, the values and the output's gradient.
    """
    inputs = drawn[:3].transpose(0, 1).contiguous().requires_grad_()  # as a projection gives them
    with torch.enable_grad(), torch.autocast(drawn.device.type, enabled=False):
        mixed = layout(*inputs.unbind(1))
        (grads,) = torch.autograd.grad(mixed, inputs, drawn[3])
    return torch.cat([mixed.detach()[:, None], grads], dim=1)


def _products(layout: Padded, *inputs: Tensor) -> Tensor:
    queries, keys, values = (x.transpose(1, 2) for x in inputs)
    if keys.requires_grad:  # the product would copy the transpose, which is slower
        keys = keys.contiguous()
    scores, bias = queries @ keys.mT, layout.bias  # [B, H, T, S]
    if layout.causal:
        bias = torch.full(scores.shape[-2:], -torch.inf, device=scores.device).triu(1)
    scale = queries.size(-1) ** -0.5
    scores = scores * scale if bias is None else torch.add(bias, scores, alpha=scale)
    return (_softmax(scores) @ values).transpose(1, 2)


def _softmax(scores: Tensor) -> Tensor:
    """Softmax, with short rows padded: a CPU is eight times slower on less than a full register."""
    size = scores.size(-1)
    if not is_eager_cpu(scores) or size >= _VECTOR:
        return scores.softmax(-1)
    return pad(scores, (0, _VECTOR - size), value=-torch.inf).softmax(-1)[..., :size]


def _fused(layout: Padded, *inputs: Tensor) -> Tensor:
    queries, keys, values = (x.transpose(1, 2) for x in inputs)
    mask = None if layout.bias is None else layout.bias.to(queries.dtype)
    with sdpa_kernel(FUSED_BACKENDS):
        return scaled_dot_product_attention(
            queries, keys, values, mask, is_causal=layout.causal
        ).transpose(1, 2)


def _with_padding(
    kernel: Callable[..., Tensor], layout: Packed, queries: Tensor, keys: Tensor, values: Tensor
) -> Tensor:
    """Run a kernel for padded sentences on packed ones: unpack them, attend, and pack the result.

    Causal attention needs no padding mask, because padding follows every real position.
    """
    padded = Padded(None if layout.causal else layout.keys.bias, layout.causal)
    unpacked = layout.queries.unpack(queries), layout.keys.unpack(keys), layout.keys.unpack(values)
    return layout.queries.pack(kernel(padded, *unpacked))


def _flash(layout: Packed, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    from torch.nn.attention.varlen import varlen_attn  # which takes a second to import

    own, other, window = layout.queries, layout.keys, (-1, 0 if layout.causal else -1)
    spans = own.starts, other.starts, own.longest, other.longest
    mixed = varlen_attn(queries, keys, values, *spans, window_size=window)
    assert isinstance(mixed, Tensor)
    return mixed


def _sentence(layout: Packed, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    starts = layout.queries.starts, layout.keys.starts
    return sentence_attention(queries, keys, values, *starts, layout.causal)[0]


KERNELS: dict[str, Callable[[Packed, Tensor, Tensor, Tensor], Tensor]] = {
    "sentence": _sentence,
    "flash": _flash,
    "padded": partial(_with_padding, Padded.__call__),
    "products": partial(_with_padding, _products),
}
