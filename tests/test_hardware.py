"""Choosing a device where torch and the GPU's driver do not These are compatible."""

import pytest
import torch

from nmt.errors import TransientError, UserError
from nmt.hardware import choose_device


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Set up what `nvidia-smi` prints, and a build of torch that finds no GPU."""

    def set_up(listing, cuda="13.0", **environment):
        if listing:
            (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'\n")
            (tmp_path / "nvidia-smi").chmod(0o755)
        monkeypatch.setattr("torch.version.cuda", cuda)
        monkeypatch.setattr("torch.cuda.is_available", lambda: False)
        for name in ("SLURM_JOB_ID", "SLURM_GPUS_ON_NODE", "CUDA_VISIBLE_DEVICES"):
            monkeypatch.delenv(name, raising=False)
        for name, value in ({"PATH": str(tmp_path)} | environment).items():
            monkeypatch.setenv(name, value)

    return set_up


@pytest.mark.parametrize(
    ("listing", "cuda", "message", "retried"),
    [
        ("A100, 535.183.01, 8.0", "13.0", "CUDA 13.0.*A100 has driver 535.183.01.*=cu126", False),
        ("H100, 580.65.06, 9.0", None, "CPU-only.*driver 580.65.06.*TORCH=cu130", False),
        ("B200, 580.65.06, 10.0", "12.6", "CUDA 12.6.*TORCH=cu130", False),
        ("Tesla K80, 470.256.02, 3.7", "13.0", "driver 470.256.02. No build", False),
        (None, None, "CPU-only.*no GPU driver.*TORCH=cu126", False),
        ("H100, 580.65.06, 9.0", "13.0", "These are compatible", True),
        (None, "13.0", "no GPU driver. Report this machine", True),
    ],
)
def test_gpus_from_slurm_must_be_usable(machine, listing, cuda, message, retried):
    machine(listing, cuda, SLURM_JOB_ID="1", CUDA_VISIBLE_DEVICES="0,1")
    with pytest.raises(UserError, match=f"Slurm gave this job GPUs.*{message}") as raised:
        choose_device("auto")
    assert isinstance(raised.value, TransientError) == retried
    assert choose_device("cpu").type == "cpu"


def test_a_gpu_that_torch_lists_but_has_no_kernels_for(machine, monkeypatch):
    def fail(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available\nCUDA kernel errors might…")

    machine("Tesla V100-SXM2-32GB, 580.65.06, 7.0")
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    with pytest.raises(UserError, match=r"no kernel image is available\).*V100.*TORCH=cu126"):
        choose_device("cuda")


@pytest.mark.parametrize(
    ("environment", "warns"),
    [
        ({}, True),
        ({"CUDA_VISIBLE_DEVICES": ""}, False),
        ({"SLURM_JOB_ID": "1"}, False),
        ({"SLURM_JOB_ID": "1", "CUDA_VISIBLE_DEVICES": "NoDevFiles"}, False),
    ],
)
def test_without_gpus_from_slurm_auto_takes_the_cpu(machine, caplog, environment, warns):
    machine("NVIDIA RTX A4000, 535.183.01, 8.6", **environment)
    assert choose_device("auto").type == "cpu"
    assert ("TORCH=cu126" in caplog.text) == warns
