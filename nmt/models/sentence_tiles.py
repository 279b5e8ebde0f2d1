"""The Triton kernels of `sentence_attention.py`. Importing this module needs Triton.

One program takes one head of one sentence, and walks over its queries and keys in tiles of TILE
positions. Most sentences fit in one tile. Names in capitals are constants of a compiled kernel:
H heads of size D. Triton reads annotations, so pointers and tiles are annotated as `tl.tensor`.
"""

import triton
import triton.language as tl


@triton.jit
def forward(
    queries: tl.tensor,  # [N, H, D]
    keys: tl.tensor,  # [M, H, D]
    values: tl.tensor,  # [M, H, D]
    mixed: tl.tensor,  # [N, H, D], written
    log_sum_exps: tl.tensor,  # [N, H], written
    query_starts: tl.tensor,  # [B + 1]
    key_starts: tl.tensor,  # [B + 1]
    query_stride: tl.tensor,
    key_stride: tl.tensor,
    value_stride: tl.tensor,
    H: tl.constexpr,
    D: tl.constexpr,
    TILE: tl.constexpr,
    CAUSAL: tl.constexpr,
) -> None:
    query_start, query_count = _span(query_starts)
    key_start, key_count = _span(key_starts)
    queries = _head(queries, query_start, query_stride, D)
    keys = _head(keys, key_start, key_stride, D)
    values = _head(values, key_start, value_stride, D)
    mixed = _head(mixed, query_start, H * D, D)
    log_sum_exps = _head(log_sum_exps, query_start, H, 1)

    for first_row in range(0, query_count, TILE):
        rows = first_row + tl.arange(0, TILE)
        q = _load(queries, query_stride, rows, query_count, D)
        # Online softmax: accumulate tile by tile, relative to the highest score so far.
        row_max = tl.full([TILE], float("-inf"), tl.float32)
        total, result = tl.zeros([TILE], tl.float32), tl.zeros([TILE, D], tl.float32)
        for first_column in range(0, first_row + 1 if CAUSAL else key_count, TILE):
            columns = first_column + tl.arange(0, TILE)
            k = _load(keys, key_stride, columns, key_count, D)
            v = _load(values, value_stride, columns, key_count, D)
            scores = _scores(q, k, rows, columns, key_count, D, CAUSAL)
            new_row_max = tl.maximum(row_max, tl.max(scores, 1))
            exps, rescale = tl.exp(scores - new_row_max[:, None]), tl.exp(row_max - new_row_max)
            total = total * rescale + tl.sum(exps, 1)
            result = result * rescale[:, None] + tl.dot(exps.to(v.dtype), v)
            row_max = new_row_max
        _store(mixed, H * D, rows, query_count, result / total[:, None], D)
        tl.store(log_sum_exps + rows * H, row_max + tl.log(total), rows < query_count)


@triton.jit
def backward(
    queries: tl.tensor,
    keys: tl.tensor,
    values: tl.tensor,
    mixed: tl.tensor,
    log_sum_exps: tl.tensor,
    grad_mixed: tl.tensor,
    grad_queries: tl.tensor,  # written, as are the next two
    grad_keys: tl.tensor,
    grad_values: tl.tensor,
    query_starts: tl.tensor,
    key_starts: tl.tensor,
    query_stride: tl.tensor,
    key_stride: tl.tensor,
    value_stride: tl.tensor,
    H: tl.constexpr,
    D: tl.constexpr,
    TILE: tl.constexpr,
    CAUSAL: tl.constexpr,
) -> None:
    query_start, query_count = _span(query_starts)
    key_start, key_count = _span(key_starts)
    queries = _head(queries, query_start, query_stride, D)
    keys = _head(keys, key_start, key_stride, D)
    values = _head(values, key_start, value_stride, D)
    mixed = _head(mixed, query_start, H * D, D)
    log_sum_exps = _head(log_sum_exps, query_start, H, 1)
    grad_mixed = _head(grad_mixed, query_start, H * D, D)
    grad_queries = _head(grad_queries, query_start, H * D, D)
    grad_keys = _head(grad_keys, key_start, H * D, D)
    grad_values = _head(grad_values, key_start, H * D, D)

    for first_column in range(0, key_count, TILE):
        columns = first_column + tl.arange(0, TILE)
        k = _load(keys, key_stride, columns, key_count, D)
        v = _load(values, value_stride, columns, key_count, D)
        grad_k, grad_v = tl.zeros([TILE, D], tl.float32), tl.zeros([TILE, D], tl.float32)
        for first_row in range(first_column if CAUSAL else 0, query_count, TILE):
            rows = first_row + tl.arange(0, TILE)
            q = _load(queries, query_stride, rows, query_count, D)
            result = _load(mixed, H * D, rows, query_count, D)
            grad = _load(grad_mixed, H * D, rows, query_count, D)
            log_sum_exp = tl.load(log_sum_exps + rows * H, rows < query_count, 0.0)
            scores = _scores(q, k, rows, columns, key_count, D, CAUSAL)
            weights = tl.exp(scores - log_sum_exp[:, None])
            # The softmax's gradient: weights × (each weight's gradient - their weighted mean).
            mean = tl.sum(result.to(tl.float32) * grad.to(tl.float32), 1)
            grad_scores = weights * (tl.dot(grad, tl.trans(v)) - mean[:, None]) * D**-0.5
            grad_scores = grad_scores.to(q.dtype)
            grad_v += tl.dot(tl.trans(weights.to(q.dtype)), grad)
            grad_k += tl.dot(tl.trans(grad_scores), q)
            grad_q = tl.dot(grad_scores, k)
            if first_column > 0:
                grad_q += _load(grad_queries, H * D, rows, query_count, D)
            _store(grad_queries, H * D, rows, query_count, grad_q, D)
        _store(grad_keys, H * D, columns, key_count, grad_k, D)
        _store(grad_values, H * D, columns, key_count, grad_v, D)
        tl.debug_barrier()  # the next tile of keys reads the queries' gradients back


@triton.jit
def _span(starts: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """The first row of this program's sentence, and its length."""
    start = tl.load(starts + tl.program_id(0))
    return start.to(tl.int64), tl.load(starts + tl.program_id(0) + 1) - start


@triton.jit
def _head(tensor: tl.tensor, start: tl.tensor, stride: tl.tensor, D: tl.constexpr) -> tl.tensor:
    """The address of this program's head in the row `start`."""
    return tensor + start * stride + tl.program_id(1) * D


@triton.jit
def _load(
    head: tl.tensor, stride: tl.tensor, rows: tl.tensor, length: tl.tensor, D: tl.constexpr
) -> tl.tensor:
    """A tile [TILE, D], with zeros past the sentence's end."""
    return tl.load(head + rows[:, None] * stride + tl.arange(0, D), rows[:, None] < length, 0.0)


@triton.jit
def _store(
    head: tl.tensor,
    stride: tl.tensor,
    rows: tl.tensor,
    length: tl.tensor,
    tile: tl.tensor,
    D: tl.constexpr,
) -> None:
    addresses = head + rows[:, None] * stride + tl.arange(0, D)
    tl.store(addresses, tile.to(head.dtype.element_ty), rows[:, None] < length)


@triton.jit
def _scores(
    q: tl.tensor,
    k: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    key_count: tl.tensor,
    D: tl.constexpr,
    CAUSAL: tl.constexpr,
) -> tl.tensor:
    """Scaled scores [TILE, TILE], which are -inf where a query may not see the key."""
    visible = columns[None, :] < key_count
    if CAUSAL:
        visible = visible & (columns[None, :] <= rows[:, None])
    return tl.where(visible, tl.dot(q, tl.trans(k)) * D**-0.5, float("-inf"))
