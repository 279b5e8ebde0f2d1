"""FlashAttention-2 (Dao 2023) in Triton, with tiles as small as a sentence.

torch's fused kernels have tiles of 64 to 128 positions, most of which a sentence of 30 leaves
empty. To the compiler these are opaque operators, so no length makes it compile again.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

_LOG2_E = tl.constexpr(1.4426950408889634)


@triton.jit
def _tile(tensor, at, positions, length, D: tl.constexpr):
    """Pointers [tile, D] into this program's sentence and head, and which of them exist.

    `at` holds the strides of B, H and T, and then H.
    """
    sentence, head = tl.program_id(0).to(tl.int64) // at[3], tl.program_id(0) % at[3]
    start = tensor + sentence * at[0] + head * at[1]
    pointers = start + positions[:, None] * at[2] + tl.arange(0, D)[None, :]
    return pointers, positions[:, None] < length


@triton.jit
def _load(tensor, at, positions, length, D: tl.constexpr):
    pointers, exists = _tile(tensor, at, positions, length, D)
    return tl.load(pointers, exists, 0.0)


@triton.jit
def _store(tensor, at, positions, length, D: tl.constexpr, tile):
    pointers, exists = _tile(tensor, at, positions, length, D)
    tl.store(pointers, tile.to(tensor.dtype.element_ty), exists)


@triton.jit
def _own(totals, rows, T):
    """Pointers into [B, H, T], for this program's sentence and head."""
    return totals + tl.program_id(0) * T + rows


@triton.jit
def _scores(q, k, bias, rows, columns, H, S, D: tl.constexpr, CAUSAL: tl.constexpr):
    """In base 2, and -inf where a query may not look."""
    scores = tl.dot(q, tl.trans(k)) * (D**-0.5 * _LOG2_E)
    visible = columns[None, :] < S
    if CAUSAL:
        visible = visible & (columns[None, :] <= rows[:, None])
    if bias is not None:
        scores += tl.load(bias + tl.program_id(0) // H * S + columns, columns < S, 0.0)[None, :]
    return tl.where(visible, scores, float("-inf"))


@triton.jit(do_not_specialize=["T", "S"])
def _forward(
    Q, q_at, K, k_at, V, v_at, Out, out_at, bias, totals, T, S,
    D: tl.constexpr, CAUSAL: tl.constexpr, TILE: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(1) * TILE + tl.arange(0, TILE)
    q = _load(Q, q_at, rows, T, D)
    top = tl.full([TILE], -1e30, tl.float32)
    total, mixed = tl.zeros([TILE], tl.float32), tl.zeros([TILE, D], tl.float32)
    for first in range(0, (tl.program_id(1) + 1) * TILE if CAUSAL else S, TILE):
        columns = first + tl.arange(0, TILE)
        k, v = _load(K, k_at, columns, S, D), _load(V, v_at, columns, S, D)
        scores = _scores(q, k, bias, rows, columns, q_at[3], S, D, CAUSAL)
        higher = tl.maximum(top, tl.max(scores, 1))
        odds, fading = tl.exp2(scores - higher[:, None]), tl.exp2(top - higher)
        total = total * fading + tl.sum(odds, 1)
        mixed = tl.dot(odds.to(v.dtype), v, mixed * fading[:, None])
        top = higher
    _store(Out, out_at, rows, T, D, mixed / total[:, None])
    tl.store(_own(totals, rows, T), top + tl.log2(total), rows < T)


@triton.jit
def _softmax_backward(scores, log_totals, v, out, d_out, D: tl.constexpr):
    """The attention [tile, tile], and the gradient of the products of queries and keys."""
    weights = tl.exp2(scores - log_totals[:, None])
    expected = tl.sum(out.to(tl.float32) * d_out.to(tl.float32), 1)
    d_scores = weights * (tl.dot(d_out, tl.trans(v)) - expected[:, None]) * D**-0.5
    return weights.to(v.dtype), d_scores.to(v.dtype)


@triton.jit(do_not_specialize=["T", "S"])
def _backward(
    Q, q_at, K, k_at, V, v_at, Out, out_at, dOut, d_out_at, dQ, dq_at, dK, dk_at, dV, dv_at,
    bias, totals, T, S,
    D: tl.constexpr, CAUSAL: tl.constexpr, TILE: tl.constexpr, WHOLE: tl.constexpr,
):  # fmt: skip
    """A program owns one tile of keys and one of queries, so nothing is added atomically."""
    start = tl.program_id(1) * TILE
    own = start + tl.arange(0, TILE)
    k, v = _load(K, k_at, own, S, D), _load(V, v_at, own, S, D)
    dq = tl.zeros([TILE, D], tl.float32)
    dk, dv = tl.zeros([TILE, D], tl.float32), tl.zeros([TILE, D], tl.float32)
    for first in range(start if CAUSAL else 0, T, TILE):
        rows = first + tl.arange(0, TILE)
        q, out = _load(Q, q_at, rows, T, D), _load(Out, out_at, rows, T, D)
        d_out = _load(dOut, d_out_at, rows, T, D)
        log_totals = tl.load(_own(totals, rows, T), rows < T, 0.0)
        scores = _scores(q, k, bias, rows, own, q_at[3], S, D, CAUSAL)
        weights, d_scores = _softmax_backward(scores, log_totals, v, out, d_out, D)
        dv = tl.dot(tl.trans(weights), d_out, dv)
        dk = tl.dot(tl.trans(d_scores), q, dk)
        if WHOLE:  # one tile holds the sentence, so this is all of it
            _store(dQ, dq_at, rows, T, D, tl.dot(d_scores, k))
    _store(dK, dk_at, own, S, D, dk)
    _store(dV, dv_at, own, S, D, dv)

    if not WHOLE:
        q, out = _load(Q, q_at, own, T, D), _load(Out, out_at, own, T, D)
        d_out = _load(dOut, d_out_at, own, T, D)
        log_totals = tl.load(_own(totals, own, T), own < T, 0.0)
        for first in range(0, start + TILE if CAUSAL else S, TILE):
            columns = first + tl.arange(0, TILE)
            k, v = _load(K, k_at, columns, S, D), _load(V, v_at, columns, S, D)
            scores = _scores(q, k, bias, own, columns, q_at[3], S, D, CAUSAL)
            _, d_scores = _softmax_backward(scores, log_totals, v, out, d_out, D)
            dq = tl.dot(d_scores, k, dq)
        _store(dQ, dq_at, own, T, D, dq)


def _tiling(length: int) -> dict[str, int]:
    tile = min(64, max(16, triton.next_power_of_2(length)))
    return {"TILE": tile, "num_warps": tile // 16, "num_stages": 1 if length <= tile else 2}


def _with_strides(*tensors: Tensor) -> list[Any]:
    assert all(tensor.stride(-1) == 1 for tensor in tensors)
    heads = tensors[0].size(1)
    return [part for tensor in tensors for part in (tensor, (*tensor.stride()[:3], heads))]


def _heads_last(like: Tensor) -> Tensor:
    """An empty [B, H, T, d], laid out so that joining its heads copies nothing."""
    sentences, heads, length, size = like.shape
    return like.new_empty(sentences, length, heads, size).transpose(1, 2)


def _outputs(q: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    return _heads_last(q), q.new_empty(q.shape[:3], dtype=torch.float32)


def _gradients(q: Tensor, k: Tensor, v: Tensor, *_: object) -> tuple[Tensor, Tensor, Tensor]:
    return _heads_last(q), _heads_last(k), _heads_last(v)


@torch.library.custom_op("nmt::attention", mutates_args=())
def attention(
    q: Tensor, k: Tensor, v: Tensor, bias: Tensor | None, causal: bool
) -> tuple[Tensor, Tensor]:
    """The mixed values [B, H, T, d], and the log-sum-exp of each query's scores [B, H, T].

    `bias` [B, 1, 1, S] is contiguous, and holds only 0 and -inf.
    """
    (B, H, T, D), S = q.shape, k.size(2)
    (out, totals), tiling = _outputs(q), _tiling(max(T, S))
    grid = B * H, triton.cdiv(T, tiling["TILE"])
    _forward[grid](*_with_strides(q, k, v, out), bias, totals, T, S, D, causal, **tiling)
    return out, totals


@torch.library.custom_op("nmt::attention_backward", mutates_args=())
def _attention_backward(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    d_out: Tensor,
    bias: Tensor | None,
    totals: Tensor,
    causal: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    (B, H, T, D), S = q.shape, k.size(2)
    gradients, tiling = _gradients(q, k, v), _tiling(max(T, S))
    tiles = triton.cdiv(max(T, S), tiling["TILE"])
    tensors = _with_strides(q, k, v, out, d_out, *gradients)
    _backward[B * H, tiles](*tensors, bias, totals, T, S, D, causal, WHOLE=tiles == 1, **tiling)
    return gradients


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    *tensors, ctx.causal = inputs
    ctx.save_for_backward(*tensors, *output)


def _differentiate(ctx: Any, d_out: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
    q, k, v, bias, out, totals = ctx.saved_tensors
    return *_attention_backward(q, k, v, out, d_out, bias, totals, ctx.causal), None, None


attention.register_fake(_outputs)
attention.register_autograd(_differentiate, setup_context=_remember)
_attention_backward.register_fake(_gradients)
