"""Runs the tests that need a GPU on a pretend one, and checks that planted faults are caught."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

HERE = Path(__file__).parent


@pytest.mark.lengthy
@pytest.mark.skipif(bool(torch.version.cuda), reason="this build of torch has CUDA")
@pytest.mark.skipif(not shutil.which("g++"), reason="there is no C++ compiler")
def test_on_a_pretend_gpu(tmp_path):
    home, guard = Path(torch.__file__).parent, tmp_path / "guard.so"
    flags = ["-std=c++20", "-shared", "-fPIC", f"-I{home}/include", f"-Wl,-rpath,{home}/lib"]
    libraries = [f"-L{home}/lib", "-lc10", "-ltorch_cpu"]
    subprocess.run(["g++", *flags, HERE / "pretend_guard.cpp", "-o", guard, *libraries], check=True)

    start = "import ctypes, sys, pytest; ctypes.CDLL(sys.argv.pop(1)); sys.exit(pytest.main())"
    options = ["--quiet", "-k", "cuda", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/tests"]
    done = subprocess.run(
        [sys.executable, "-c", start, guard, HERE, *options],
        env=os.environ | {"NMT_PRETEND_GPU": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout + done.stderr


def test_mixed_devices_raise(gpu):
    with pytest.raises(RuntimeError):
        torch.ones(2, device=gpu) + torch.ones(2)


@pytest.mark.parametrize(
    "read",
    [
        lambda x: float(x.sum()),
        lambda x: x.tolist(),
        lambda x: x[x > 0],
        lambda x: x.nonzero(),
        lambda x: torch.tensor([1, 2], device=x.device),
    ],
)
def test_waits_are_noticed(gpu, waits, read):
    x = torch.ones(2, device=gpu)
    with waits() as without:
        (x * 2).sum()
    with waits() as found:
        read(x)
    assert found and not without
