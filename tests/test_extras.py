import re
import shlex
import tomllib

import pytest

from nmt import extras
from nmt.errors import UserError
from tests.project import ROOT

DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


def parts(requirements):
    return sorted(sorted(re.findall(r"[<>=]*[\w.]+", r.replace("_", "-"))) for r in requirements)


@pytest.mark.parametrize(
    ("module", "given", "extra"),
    [
        ("ctranslate2", None, "ctranslate2"),
        ("huggingface_hub", None, "hub"),
        ("mtdata", None, "mtdata"),
        ("peft", None, "huggingface"),
        ("transformers", None, "huggingface"),
        ("transformers", "alignment", "alignment"),
    ],
)
def test_a_missing_package_names_its_extra_and_all_that_it_installs(
    module, given, extra, monkeypatch
):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=f"This needs the extra `{extra}`") as refusal:
        extras.check_installed(module, "This", given)
    command = str(refusal.value).partition("Run: pip install ")[2]
    assert parts(shlex.split(command)) == parts(DECLARED[extra])
