import shutil

import pytest

from nmt.tracking.relay import sync
from tests.promises.make_fixtures import experiment
from tests.tracking.tracked import SETTINGS, Tracked


@pytest.fixture(scope="session")
def synced(tmp_path_factory):
    """A project folder with two trained systems, which MLflow's store in it already has."""
    folder = tmp_path_factory.mktemp("tracking") / "project"
    experiment(folder, **SETTINGS)
    with pytest.MonkeyPatch.context() as patch:
        sync(Tracked(folder, patch).store)
    return folder


@pytest.fixture
def tracked(synced, tmp_path, monkeypatch):
    """A copy of that project, which a test may change."""
    return Tracked(shutil.copytree(synced, tmp_path / "project"), monkeypatch)
