"""`nmt settings`, held against the list of released settings."""

import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from nmt.cli import app
from nmt.driver.bundle import MANUAL
from nmt.settings.lookup import look_up
from nmt.settings.reference import Setting
from tests.project import ROOT


def printed(*arguments):
    done = CliRunner().invoke(app, arguments)
    return done.output if done.exit_code == 0 else str(done.exception)


def listed(text):
    return re.findall(r"^(\S.*) \((?:default: .*|required)\)$", text, re.MULTILINE)


def test_every_released_setting_is_found():
    surface = (ROOT / "tests/promises/surface.txt").read_text("utf-8").splitlines()
    names = [line for line in surface if re.fullmatch(r"(?!nmt\.)[\w.*]+", line)]
    assert len(names) > 200
    for name in names:
        first = look_up(name.replace("*", "news.v2"))[0]
        found = first.path if isinstance(first, Setting) else first.title.strip("`")
        assert found == name.replace("*", "<name>")


def test_without_a_name_it_has_each_setting_of_the_manual():
    page = (MANUAL / "configuration.md").read_text("utf-8")
    tables = re.findall(r"\| Setting .*\n.*\n((?:\|.*\n)*)", page)
    rows = re.findall(r"^\| `(\w+)`", "".join(tables), re.MULTILINE)
    assert [name.rpartition(".")[2] for name in listed(printed("settings"))] == rows


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("training.epochs", ["training.epochs"]),
        ("label_smoothing", ["training.label_smoothing"]),
        ("patience", ["training.patience", "training.plateau.patience"]),
        ("averaging", ["averaging.last", "averaging.best"]),
        ("systems.dropout-0.1.model.width", ["model.width"]),
        ("data.train.encoding", ["data.train.<name>.encoding"]),
    ],
)
def test_a_name_selects_its_settings(name, expected):
    assert listed(printed("settings", name)) == expected


def test_a_setting_shows_its_default_and_choices():
    text = " ".join(printed("settings", "training.device").split())
    assert text.startswith("training.device (default: auto) The device")
    assert text.endswith("Choices: `auto`, `cpu`, `cuda`. Changing this setting reruns nothing.")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("trainng", "Did you mean `training`?"),
        ("training.epoch", "Did you mean `training.epochs`?"),
        ("training.dropout", "Did you mean `model.dropout`?"),
        ("Learning-Rate", "Did you mean `training.learning_rate`?"),
        ("xyzzy", "The top-level names are: name, output,"),
    ],
)
def test_a_misspelt_name_gets_a_suggestion(name, message):
    assert message in printed("settings", name)


def test_links_become_paths_of_the_manual():
    text = printed("settings")
    pages = re.findall(r"Manual: (.*)", text)
    assert pages and all(Path(page).is_file() for page in pages) and ".md)" not in text
    assert f"The manual is in {MANUAL}" in printed("--help")


def test_the_files_of_a_new_project_point_at_no_checkout(tmp_path):
    assert str(MANUAL) in printed("init", str(tmp_path))
    assert not [file for file in tmp_path.rglob("*.yaml") if "docs/" in file.read_text("utf-8")]
