"""Users' own methods."""

import re
from pathlib import Path

import pytest

from nmt.errors import UserError
from tests.training.runs import assembled, run

pytestmark = pytest.mark.lengthy


def test_the_plugin_in_the_docs(spec_for, plain, tmp_path):
    page = (Path(__file__).parents[2] / "docs/methods.md").read_text("utf-8")
    (tmp_path / "my_methods.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])

    def spec(name, **options):
        methods = {"plugins": {"my_methods:confidence_penalty": options}}
        return spec_for(tmp_path / name, methods=methods, import_from=[tmp_path])

    assert run(spec("good", beta="0.5")).curves["train/loss", 1] < plain.curves["train/loss", 1] - 2
    with pytest.raises(UserError, match="confidence_penalty: bta: Unexpected"):
        run(spec("bad", bta="1"))


def test_a_plugin_that_cannot_be_imported_is_named(spec_for, tmp_path):
    (tmp_path / "unfinished.py").write_text("def method(parts:\n")
    spec = spec_for(
        tmp_path, methods={"plugins": {"unfinished:method": {}}}, import_from=[tmp_path]
    )
    with pytest.raises(UserError, match=r"unfinished cannot be imported.*line 1"):
        assembled(spec)


PLUGINS_OWN_LOSS = """
from dataclasses import replace
from nmt.extend import CrossEntropy, Term

class Focal(CrossEntropy):
    pass

def subclass(parts):
    parts.tasks["parallel"] = replace(parts.tasks["parallel"], objective=Focal())

def term(parts):
    parts.add_term(Term())
"""


@pytest.mark.parametrize("plugin", ["subclass", "term"])
def test_sampled_softmax_never_discards_a_plugins_loss(plugin, spec_for, tmp_path):
    (tmp_path / "own_loss.py").write_text(PLUGINS_OWN_LOSS)
    methods = {"plugins": {f"own_loss:{plugin}": {}}, "sampled_softmax": 8}
    with pytest.raises(UserError, match="a plugin's loss may need all of it"):
        assembled(spec_for(tmp_path, methods=methods, import_from=[tmp_path]))
