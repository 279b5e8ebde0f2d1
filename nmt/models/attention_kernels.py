"""The ways to compute attention, and the choice among them. `benchmarks.gpu` times each.

H counts heads, and d is the size of each. Padded queries are [B, T, H, d], and their keys and
values [B, S, H, d]. Packed ones are [N, H, d] and [M, H, d]. A result has its queries' shape.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import pad, scaled_dot_product_attention

from nmt.hardware import is_eager_cpu
from nmt.models.compiling import is_compiling_enabled
from nmt.models.packing import Packing
from nmt.models.sentence_attention import HEAD_SIZES, sentence_attention

_SHORT = 128  # up to this many keys, or in bfloat16, two plain products beat the fused CPU kernel
_VECTOR = 16  # float32 numbers in an AVX-512 register
# Not cuDNN's, which plans anew for each shape of batch.
FUSED_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]
"""Attention from queries to keys and values, which knows how the sentences are laid out."""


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


def choose_kernel(device: torch.device, dtype: torch.dtype, head_size: int) -> str:
    """The fastest kernel for packed sentences that the device has for this type and head size."""
    if device.type != "cuda" or dtype not in (torch.bfloat16, torch.float16):
        return "padded"
    if torch.cuda.get_device_capability(device) < (8, 0):
        return "padded"
    # Triton needs what the compiler needs, so it shares the compiler's setting and fallback.
    if is_compiling_enabled() and head_size in HEAD_SIZES:
        return "sentence"
    return "flash" if head_size % 8 == 0 and head_size <= 128 else "padded"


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
    """A CPU takes eight times longer over rows that do not fill one vector register."""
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
    """Pad the sentences for a kernel that needs it. The causal mask hides padding by itself."""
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
