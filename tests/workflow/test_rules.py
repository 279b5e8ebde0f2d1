"""The rules, as real Snakemake has them, against the stages' argument classes and a plan."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from nmt.driver.bundle import SNAKEFILE
from nmt.plan.arguments import STAGES
from nmt.settings.loading import merge
from tests.in_process import dag_of
from tests.project import TWO_SYSTEMS, Project

pytestmark = pytest.mark.workflow
WORKFLOW = f"""
import json

include: {str(SNAKEFILE)!r}

print(json.dumps({{
    r.name: {{
        "inputs": [name for name in r.input.keys() if name != "waits_for"],
        "local": r.name in workflow._localrules,
        **{{name: r.resources[name].raw for name in ("_cores", "mem_mb", "runtime")}},
    }}
    for r in workflow.rules if r.name != "all"
}}))
"""
USERS_PATHS = {
    **{
        stage: {"folder", "files"} for stage in ("adopt", "fetch", "fetch_comet", "call", "measure")
    },
    "fetch_encoder": {"files"},
    "collect": {"file"},
    "translate": {"glossary"},
    "score": {"glossary"},
    "train": {"import_from"},
}


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """The plan, the rules and the picture of `--dag`."""
    folder = tmp_path_factory.mktemp("rules")
    project = Project.create(folder, merge(TWO_SYSTEMS, {"systems": {"on": {"start": "baseline"}}}))
    (folder / "Snakefile").write_text(WORKFLOW)
    changes = ["--set-threads=select=3", "--set-resources=select:mem_mb=77"]
    command = ["snakemake", "all", "--dag", "--cores=8", *changes, "--configfile=my.yaml"]
    printed = subprocess.check_output([sys.executable, "-m", *command], cwd=folder, text=True)
    rules, picture = printed.split("\n", 1)
    return dag_of(project.config).plan, json.loads(rules), picture


def holds_path(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return any(holds_path(field.annotation) for field in annotation.model_fields.values())
    return annotation is Path or any(map(holds_path, get_args(annotation)))


def test_each_stage_has_a_rule_that_names_all_that_it_reads(shown):
    expected = {
        stage: {name for name, field in given.model_fields.items() if holds_path(field.annotation)}
        - USERS_PATHS.get(stage, set())
        for stage, given in STAGES.items()
    }
    assert {name: set(rule["inputs"]) for name, rule in shown[1].items()} == expected


def test_resources_are_the_stages_unless_they_are_overridden(shown):
    def asked(name):
        return [shown[1][name][key] for key in ("_cores", "mem_mb", "runtime", "local")]

    assert asked("train") == [8, 8000, 1440, False]
    assert asked("backtranslate") == [2, 4000, 480, False]
    assert asked("read") == [1, 1000, 60, True]
    assert asked("select") == [3, 77, 60, False]


def test_the_picture_has_an_edge_for_each_input_and_no_other(shown):
    plan, _, picture = shown
    labels = dict(re.findall(r'(\d+)\[label = "(.*?)"', picture))
    drawn = {(labels[a], labels[b]) for a, b in re.findall(r"(\d+) -> (\d+)", picture)}
    label = {key: rf"{job.stage}\nname: {job.name}" for key, job in plan.jobs.items()}
    label[plan.publish] = "publish"
    edges = {(label[key], label[job.key]) for job in plan.jobs.values() for key in job.inputs}
    assert drawn == edges | {("publish", "all")}
