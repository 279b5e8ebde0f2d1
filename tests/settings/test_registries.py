"""Each metric, filter and architecture is one module and one line, and neither can be missing."""

import inspect
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from collections import Counter
from importlib import import_module
from pkgutil import iter_modules

import pytest

from nmt import architectures, filters, metrics
from nmt.filters.base import Filter, Sample, Sides
from nmt.settings.cleaning import Cleaning
from nmt.settings.model import Model
from tests.project import ROOT
from tests.toy import store_rows

PACKAGES = [
    (metrics, metrics.METRICS, metrics.Metric),
    (filters, filters.FILTERS, Filter),
    (architectures, architectures.FAMILIES, architectures.Family),
]


@pytest.mark.parametrize(("package", "table", "base"), PACKAGES)
def test_the_registered_classes_are_those_of_the_package(package, table, base):
    modules = (
        import_module(f"{package.__name__}.{m.name}") for m in iter_modules(package.__path__)
    )
    classes = {
        kind for module in modules for _, kind in inspect.getmembers(module, inspect.isclass)
    }
    complete = {k for k in classes - {base} if issubclass(k, base) and not inspect.isabstract(k)}
    assert set(table.values()) == complete
    assert all(kind.__doc__ for kind in complete), "the docstring is its entry in the reference"


@pytest.mark.parametrize(
    ("section", "table"), [(Cleaning, filters.FILTERS), (Model, architectures.FAMILIES)]
)
def test_no_two_classes_declare_the_same_setting(section, table):
    classes = section.__base__, *table.values()
    declared = Counter(name for kind in classes for name in inspect.get_annotations(kind))
    assert max(declared[name] for name in section.model_fields) == 1


@pytest.mark.parametrize("name", filters.FILTERS)
def test_a_filter_has_a_check_for_worker_processes_that_reads_its_settings(name):
    kind, pair = filters.FILTERS[name], ["A dog runs.", "Ein Hund rennt."]
    check = kind().check_for(Sample(["en", "de"], [pair]))
    assert check is None or pickle.loads(pickle.dumps(check))
    assert kind.drops is not Filter.drops or kind.check_for is not Filter.check_for
    assert not (Cleaning().filters().get(name) and check and check(Sides(pair, pair, pair)))
    assert all(f"self.{setting}" in inspect.getsource(kind) for setting in kind.model_fields)


@pytest.mark.parametrize("name", architectures.FAMILIES)
def test_a_family_has_a_network_whose_shape_holds_its_settings(name):
    model = Model(architecture=name)
    shape = model.options() | model.dimensions("tiny") | {"vocabulary_size": 8}
    network = import_module(f"nmt.models.{shape.pop('name')}").build(shape, ())
    assert architectures.FAMILIES[name].model_fields.keys() <= vars(network.shape).keys()


PROGRAM = """
import json, sys
from pathlib import Path
from nmt.cli import app
from nmt.settings.cleaning import Cleaning
from nmt.settings.reference import reference

slow = {"torch", "mlflow", "pandas", "numpy", "sacrebleu", "sacremoses", "pycld2", "regex"}
assert not slow & set(sys.modules), slow & set(sys.modules)
assert "| `commas` | A side has" in reference() and "| `max_commas` | unset | Most" in reference()
assert "| `length_error` | The difference" in reference()

from nmt.corpus.cleaning import Cleaned
from nmt.corpus.stored import StoredCorpus
from nmt.direction import Direction
from nmt.scoring.scorer import sort_key

assert sort_key("length_error", {"length_error": 5, "loss": 1}) == (-5, -1)
corpus, direction = StoredCorpus(Path("corpus")), Direction("en", "de")
dropped = [Cleaned(corpus, direction, s).dropped for s in (Cleaning(), Cleaning(max_commas=1))]
print(json.dumps([dropped, [Cleaning.model_validate(s).identity() for s in (True, False)]]))
app("score output --reference reference --language en --metric length_error --json".split())
"""


@pytest.mark.lengthy
def test_the_examples_of_the_docs_work_with_one_module_and_one_line_each(tmp_path):
    shutil.copytree(ROOT / "nmt", tmp_path / "nmt")
    page = (ROOT / "docs/development/extending.md").read_text("utf-8")
    for file, package, line, code in re.findall(
        r"```python\n# (\S+) in (\S+), .*\n#(.*\n)([^~]*?)```\n", page
    ):
        (tmp_path / package / file).write_text(code, "utf-8")
        table = tmp_path / package / "__init__.py"
        table.write_text(table.read_text("utf-8").replace("    },\n", f"{line}    }},\n"), "utf-8")
    store_rows(tmp_path / "corpus", [("One, two, go.", "Eins, zwei, los."), ("Hello.", "Hallo.")])
    (tmp_path / "output").write_text("a b c\n")
    (tmp_path / "reference").write_text("a b c d\n")

    command, environment = [sys.executable, "-c", PROGRAM], os.environ | {"PYTHONPATH": ""}
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment)
    (dropped, identities), scores = map(json.loads, printed.splitlines())
    assert dropped == [{}, {"commas": 1}] and scores["length_error"] == 25
    assert identities == [Cleaning.model_validate(s).identity() for s in (True, False)]
