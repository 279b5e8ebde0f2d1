"""Spreading a stream of rows over a job's cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, islice
from multiprocessing import get_context
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_CHUNK = 5000
# The function that a worker process applies. It is sent once, and not with every chunk.
_function: Any = None


def parallel_map(function: Callable[[T], R], items: Iterable[T], processes: int) -> Iterator[R]:
    """Like `map`, but in worker processes. Results keep their order.

    Unlike `Executor.map`, this reads only a few chunks ahead, so the input may be larger than
    memory.
    """
    rest = iter(items)
    chunks = iter(lambda: list(islice(rest, _CHUNK)), [])
    first = next(chunks, [])
    if processes == 1 or len(first) < _CHUNK:
        yield from map(function, chain(first, rest))
        return
    # Forked workers would inherit the job's lock, and could hold it after the job is killed.
    with ProcessPoolExecutor(processes, get_context("spawn"), _install, (function,)) as pool:
        pending = deque([pool.submit(_apply, first)])
        for chunk in chunks:
            pending.append(pool.submit(_apply, chunk))
            if len(pending) > 2 * processes:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


def _install(function: Callable[[T], R]) -> None:
    global _function
    _function = function


def _apply(chunk: list[T]) -> list[Any]:
    return list(map(_function, chunk))
