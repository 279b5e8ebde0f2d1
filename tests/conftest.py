import os
import subprocess
import sys
import sysconfig
import venv
from functools import cache
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from nmt.corpus.stored import StoredCorpus
from nmt.corpus.toy import write_toy_corpus
from nmt.training.checkpointing.saving import StopRequests
from nmt.training.distributed.workers import Workers
from nmt.training.run import train
from tests.project import ROOT
from tests.toy import LEARNS, Prepared

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public corpora that docs/development/testing.md describes."""
    folder = Path(os.environ.get("NMT_TEST_DATA", "no folder"))
    if not folder.is_dir():
        pytest.skip("NMT_TEST_DATA names no folder")
    return folder.absolute()


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    write_toy_corpus(folder, train=600, held_out=12, monolingual=40)
    return Prepared(folder)


@pytest.fixture(scope="session")
def model_folder(prepared, tmp_path_factory):
    """A small model that has learnt most of the toy grammar."""
    spec = prepared.spec(tmp_path_factory.mktemp("trained"), **LEARNS)
    train(spec, Workers(), StopRequests())
    return spec.output


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The `nmt` of a wheel, in a new environment that borrows only the dependencies."""
    folder = tmp_path_factory.mktemp("wheel")
    home, pip = folder / "my environment", [sys.executable, "-m", "pip", "--quiet"]
    building = ["wheel", "--no-deps", "--no-build-isolation", f"--wheel-dir={folder}", ROOT]
    subprocess.run([*pip, *building], check=True)
    venv.create(home, symlinks=True)
    installing = [f"--python={home}/bin/python", "install", "--no-deps", *folder.glob("*.whl")]
    subprocess.run([*pip, *installing], check=True)
    (packages,) = home.glob("lib/*/site-packages")
    # A folder named in a .pth file has its own ones ignored, so the checkout stays out of reach.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return home / "bin/nmt"


@pytest.fixture(scope="session")
def tiny(prepared, tmp_path_factory):
    """From the name of a family to a tiny Hugging Face model with the toy corpus's subwords."""
    from tests.public.tiny import build  # transformers takes seconds to import

    folder = tmp_path_factory.mktemp("public")
    lines = [line for pair in StoredCorpus(prepared.train) for line in pair]
    return cache(lambda family: build(family, folder / family, lines))
