"""What a model that is logged to MLflow needs in a fresh environment."""

import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from nmt.tracking import models
from tests.project import ROOT


def test_the_requirements_have_each_dependency_that_serving_imports():
    program = "import sys, nmt.serving; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    owners = packages_distributions()
    used = {canonicalize_name(owner) for module in loaded for owner in owners.get(module, ())}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    ours = {canonicalize_name(Requirement(line).name) for line in project["dependencies"]}
    assert "torch" in used
    assert used & ours <= set(map(canonicalize_name, models._REQUIREMENTS))
