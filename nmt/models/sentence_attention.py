"""Attention over packed sentences on a GPU, with tiles of about a sentence's size.

torch's flash attention works on tiles of 128 × 128 positions, of which a sentence of 30 subwords
fills a twentieth. The kernels in `sentence_tiles.py` follow the same algorithm (Dao 2023) on small
tiles. This module registers them as a torch operator with a gradient, which the compiler can call.

In shapes, N counts the batch's queries, M its keys and H the heads, and d is a head's size.
"""

from typing import Any

import torch
from torch import Tensor

# Triton's matrix products need powers of two from 16.
HEAD_SIZES = (16, 32, 64, 128)


@torch.library.custom_op("nmt::sentence_attention", mutates_args=())
def sentence_attention(
    queries: Tensor,  # [N, H, d]
    keys: Tensor,  # [M, H, d]
    values: Tensor,  # [M, H, d]
    query_starts: Tensor,  # [B + 1]
    key_starts: Tensor,  # [B + 1]
    causal: bool,
) -> tuple[Tensor, Tensor]:
    """The attention output [N, H, d], and each softmax's log-sum-exp [N, H] for the gradient."""
    results = _empty_results(queries)
    _launch("forward", (queries, keys, values), results, (query_starts, key_starts), causal)
    return results


@torch.library.custom_op("nmt::sentence_attention_gradients", mutates_args=())
def _gradients(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    query_starts: Tensor,
    key_starts: Tensor,
    mixed: Tensor,
    log_sum_exps: Tensor,
    grad: Tensor,
    causal: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    grads = _empty_gradients(queries, keys, values)
    others = mixed, log_sum_exps, grad.contiguous(), *grads
    _launch("backward", (queries, keys, values), others, (query_starts, key_starts), causal)
    return grads


def _launch(
    kernel: str,
    inputs: tuple[Tensor, ...],
    others: tuple[Tensor, ...],
    starts: tuple[Tensor, Tensor],
    causal: bool,
) -> None:
    """Launch a Triton kernel, with one program for each head of each sentence."""
    from nmt.models import sentence_tiles  # only a GPU build of torch comes with Triton

    (count, heads, size), sentences = inputs[0].shape, len(starts[0]) - 1
    # The inputs may be views of one query-key-value tensor. The kernels take the stride between
    # rows as an argument, so an input is copied only if a row itself is not contiguous.
    inputs = tuple(x if x.stride()[1:] == (size, 1) else x.contiguous() for x in inputs)
    tile, warps = _tiling(max(count, len(inputs[1])) / sentences)
    getattr(sentence_tiles, kernel)[sentences, heads](
        *inputs,
        *others,
        *starts,
        *(x.stride(0) for x in inputs),
        H=heads,
        D=size,
        TILE=tile,
        CAUSAL=causal,
        num_warps=warps,
        num_stages=1,
    )


def _tiling(mean_length: float) -> tuple[int, int]:
    """The side length of a tile, and the number of warps that work on it."""
    return (16, 1) if mean_length <= 16 else (32, 2) if mean_length <= 32 else (64, 4)


def _empty_results(queries: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    log_sum_exps = queries.new_empty(queries.shape[:2], dtype=torch.float32)
    return queries.new_empty(queries.shape), log_sum_exps


def _empty_gradients(
    queries: Tensor, keys: Tensor, values: Tensor, *_: object
) -> tuple[Tensor, Tensor, Tensor]:
    return queries.new_empty(queries.shape), keys.new_empty(keys.shape), keys.new_empty(keys.shape)


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    *tensors, ctx.causal = inputs
    ctx.save_for_backward(*tensors, *output)
    ctx.mark_non_differentiable(output[1])


def _backward(ctx: Any, grad: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
    return *_gradients(*ctx.saved_tensors, grad, ctx.causal), None, None, None


sentence_attention.register_fake(_empty_results)
sentence_attention.register_autograd(_backward, setup_context=_remember)
_gradients.register_fake(_empty_gradients)
