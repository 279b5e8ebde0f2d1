"""The devices that these tests run on. `-k cuda` selects the tests that use a GPU.

Where there is none, `test_pretend.py` runs those tests again on a pretend one.
"""

import os
import warnings
from contextlib import contextmanager

import pytest
import torch

from tests.gpu import pretend

PRETENDING = "NMT_PRETEND_GPU" in os.environ


@contextmanager
def _some_gpu():
    if PRETENDING:
        with pretend.pretend_gpu():
            yield pretend.GPU
    elif torch.cuda.is_available():
        yield torch.device("cuda", 0)
    else:
        pytest.skip("there is no GPU")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cpu":
        yield torch.device("cpu")
    else:
        with _some_gpu() as gpu:
            yield gpu


@pytest.fixture(params=["cuda"])
def gpu():
    """A real GPU, or the pretend one."""
    with _some_gpu() as found:
        yield found


@pytest.fixture
def real_gpu(gpu):
    if PRETENDING:
        pytest.skip("a pretend GPU cannot do this")
    return gpu


@pytest.fixture
def waits(gpu):
    """`with waits() as found` fills a list with the places at which the host waited for the GPU."""

    @contextmanager
    def of_the_pretend_gpu():
        pretend.DISPATCH.waits = found = []
        yield found
        pretend.DISPATCH.waits = []

    @contextmanager
    def of_a_real_gpu():
        found = []
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                yield found
            finally:
                torch.cuda.set_sync_debug_mode("default")
        found += [
            f"{w.filename}:{w.lineno}" for w in caught if "called a synchro" in str(w.message)
        ]

    return of_the_pretend_gpu if PRETENDING else of_a_real_gpu
