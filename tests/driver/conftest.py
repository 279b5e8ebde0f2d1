import pytest

from tests.damage import SETTINGS
from tests.in_process import run_in_process
from tests.project import Project


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("finished"), SETTINGS)
    run_in_process(project.config)
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "copy")
