import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from nmt.corpus.toy import write_toy_corpus
from nmt.training.run import train
from nmt.training.saving import StopRequests
from nmt.training.workers import Workers
from tests.toy import LEARNS, Prepared

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public corpora that docs/architecture.md describes."""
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
