"""Every attention kernel, against one sentence at a time in float64."""

import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import torch

from nmt.models import attention_kernels
from nmt.models.attention_kernels import KERNELS, Packed, choose_kernel
from nmt.models.compiling import compiling
from nmt.models.packing import Packing


def reference(queries, keys, values, query_lengths, key_lengths, causal):
    results = []
    by_sentence = queries.split(query_lengths), keys.split(key_lengths), values.split(key_lengths)
    for q, k, v in zip(*by_sentence, strict=True):
        scores = torch.einsum("thd,shd->hts", q, k) / q.size(-1) ** 0.5
        if causal:
            scores = scores.masked_fill(torch.ones_like(scores).triu(1).bool(), -torch.inf)
        results.append(torch.einsum("hts,shd->thd", scores.softmax(-1), v))
    return torch.cat(results)


def check(kernel, device, dtype, causal, longest, size=32):
    rng = np.random.default_rng(longest)
    own = np.array([1, longest, *rng.integers(1, longest, 6)])
    other = own if causal else np.array([longest + 3, 1, *rng.integers(1, longest, 6)])
    torch.manual_seed(0)
    queries, grad = torch.randn(2, own.sum(), 3, size).to(dtype)
    both = torch.randn(other.sum(), 2, 3, size).to(dtype)  # as one projection gives them

    def results(attend, **where):
        inputs = [x.to(**where).requires_grad_() for x in (queries.clone(), both.clone())]
        mixed = attend(inputs[0], *inputs[1].unbind(1))
        return [
            x.cpu().double() for x in (mixed, *torch.autograd.grad(mixed, inputs, grad.to(**where)))
        ]

    layout = Packed(kernel, *(Packing.of(n, n.max(), device) for n in (own, other)), causal)
    with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
        found = results(layout, device=device)
    expected = results(lambda *x: reference(*x, [*own], [*other], causal), dtype=torch.double)
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours - theirs).norm() / theirs.norm() < 8 * torch.finfo(dtype).eps


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("longest", [9, 140])
@pytest.mark.parametrize("kernel", ["padded", "products"])
def test_the_kernels_that_run_anywhere(device, kernel, longest, causal):
    check(kernel, device, torch.float32, causal, longest)


@pytest.mark.parametrize("causal", [False, True])
def test_flash_attention(gpu, causal):
    if torch.cuda.get_device_capability(gpu) < (8, 0):
        pytest.skip("flash attention needs Ampere")
    check("flash", gpu, torch.bfloat16, causal, longest=50)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(
    ("longest", "size", "dtype"),
    [
        (20, 64, torch.bfloat16),
        (50, 32, torch.float16),
        (100, 16, torch.bfloat16),
        (300, 128, torch.bfloat16),
    ],
)
def test_the_sentence_kernel(real_gpu, longest, size, dtype, causal):
    if torch.cuda.get_device_capability(real_gpu) < (8, 0):
        pytest.skip("only compiled training uses it")
    check("sentence", real_gpu, dtype, causal, longest, size)


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("triton"), reason="Triton is not installed")
def test_the_sentence_kernel_in_tritons_interpreter():
    """This needs no GPU. The interpreter has to be chosen before Triton is imported."""
    script = (
        "from tests.gpu.test_attention import check, torch\n"
        "for longest in (20, 50, 150):\n"
        "    for causal in (False, True):\n"
        "        check('sentence', torch.device('cpu'), torch.float16, causal, longest, 16)"
    )
    environment = os.environ | {"TRITON_INTERPRET": "1"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def broken(layout, queries, keys, values):
    raise RuntimeError("no kernel image")


def with_a_wrong_gradient(layout, queries, keys, values):
    return KERNELS["padded"](layout, queries, keys.detach(), values)


@pytest.mark.parametrize(
    ("sentence", "flash", "chosen"),
    [
        (KERNELS["padded"], broken, "sentence"),
        (broken, KERNELS["flash"], "flash"),
        (with_a_wrong_gradient, broken, "padded"),
    ],
)
def test_a_kernel_that_fails_or_errs_is_replaced(gpu, monkeypatch, caplog, sentence, flash, chosen):
    if torch.cuda.get_device_capability(gpu) < (8, 0):
        pytest.skip("older GPUs have one kernel only")
    monkeypatch.setitem(KERNELS, "sentence", sentence)
    monkeypatch.setitem(KERNELS, "flash", flash)
    monkeypatch.setattr(attention_kernels, "_works", attention_kernels._works.__wrapped__)
    with compiling(True), torch.no_grad():
        assert choose_kernel(gpu, torch.bfloat16, 2, 16) == chosen
    assert ("`sentence` fails here" in caplog.text) == (chosen != "sentence")


@pytest.mark.parametrize(
    ("capability", "dtype", "size", "compiled", "chosen"),
    [
        ((9, 0), torch.bfloat16, 64, True, "sentence"),
        ((9, 0), torch.bfloat16, 64, False, "flash"),
        ((8, 0), torch.float16, 48, True, "flash"),
        ((9, 0), torch.bfloat16, 20, False, "padded"),
        ((9, 0), torch.float32, 64, True, "padded"),
        ((7, 0), torch.float16, 64, True, "padded"),
    ],
)
def test_each_gpu_gets_a_kernel_that_it_has(monkeypatch, capability, dtype, size, compiled, chosen):
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda _: capability)
    monkeypatch.setattr(attention_kernels, "_works", lambda *_: True)
    with compiling(compiled):
        assert choose_kernel(torch.device("cuda"), dtype, 2, size) == chosen
