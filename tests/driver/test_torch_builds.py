"""Choosing another build of torch, with real make and pip, and an index of empty wheels."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from nmt.driver.bundle import ENVIRONMENT
from nmt.driver.environment import conda_environment
from nmt.plan.store import Store
from tests.project import ROOT

PIN = next(pin for pin in (ROOT / "envs/constraints.txt").read_text().split() if "torch==" in pin)
VERSION = PIN.partition("==")[2]


def publish(index, version):
    (index / "torch").mkdir(parents=True)
    wheel = index / f"torch/torch-{version}-py3-none-any.whl"
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in files.items():
            archive.writestr(f"torch-{version}.dist-info/{name}", text)
    (index / "torch/index.html").write_text(f'<a href="{wheel.name}">wheel</a>')


@pytest.mark.slow
def test_make_changes_the_build_and_then_keeps_it(tmp_path):
    shutil.copytree(ROOT / "envs", tmp_path / "envs")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    for index, suffix in {"pypi": "", "cu126": "+cu126", "cpu": "+cpu"}.items():
        publish(tmp_path / index, VERSION + suffix)
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "MAKE"))}
    environment |= {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": (tmp_path / "pypi").as_uri()}

    def install(*choice):
        settings = f"PYTHON={sys.executable}", f"TORCH_INDEX={tmp_path.as_uri()}", "INSTALL=true"
        make = subprocess.run(
            ["make", "install", *settings, *choice], cwd=tmp_path, env=environment
        )
        (installed,) = tmp_path.glob(".venv/lib/*/site-packages/torch-*")
        return make.returncode, installed.stem.removeprefix(f"torch-{VERSION}")

    assert install("TORCH=cpu") == (0, "+cpu")
    assert install("TORCH=cu126") == (0, "+cu126")
    assert install("TORCH=cu999") == (2, "+cu126")
    (tmp_path / "pyproject.toml").touch()
    assert install() == (0, "+cu126")
    assert install("TORCH=cuda") == (0, "")


@pytest.mark.parametrize("build", ["", "+cpu", "+cu126"])
def test_conda_gets_the_cuda_build_that_is_installed(tmp_path, monkeypatch, build):
    monkeypatch.setattr("importlib.metadata.version", lambda _: f"2.11.0{build}")
    ours, shipped = (
        set(yaml.safe_load(file.read_text())["dependencies"][-1]["pip"])
        for file in (conda_environment(Store(tmp_path)), ENVIRONMENT)
    )
    changes = {PIN, f"{PIN}+cu126", "--extra-index-url https://download.pytorch.org/whl/cu126"}
    assert ours ^ shipped == (changes if build == "+cu126" else set())
