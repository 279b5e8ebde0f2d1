"""The manual's links lead somewhere, its commands exist, and its YAML is accepted."""

import re
import shlex

import pytest
import yaml
from typer.main import get_command

from nmt.cli import app
from nmt.settings.experiment import System
from nmt.settings.loading import load_experiment, merge
from nmt.settings.section import sections_in
from tests.project import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)

FILES = {"source": "a.en", "target": "a.de"}
# What the pages' fragments take for granted.
AROUND = {
    "languages": {"source": "en", "target": "de"},
    "data": {"train": {"news": FILES}, "dev": FILES, "monolingual": {"crawl": FILES}},
}


def blocks(page, language):
    return [body for _, kind, body in FENCE.findall(page.read_text("utf-8")) if kind == language]


def spans(page):
    prose = FENCE.sub("", page.read_text("utf-8"))
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_and_paths(page):
    for link in re.findall(r"\]\((?!https?:)(.*?)\)", page.read_text("utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link
    own = (
        r"(?<![\w/.-])(?:config|nmt|tests|benchmarks|workflow|envs|slurm)/[\w/.-]+\.(?:py|yaml|txt)"
    )
    for path in re.findall(own, page.read_text("utf-8")):
        assert (ROOT / path).exists(), path


def test_the_readme_leads_to_every_page():
    assert all(f"({page.relative_to(ROOT)})" in PAGES[0].read_text("utf-8") for page in PAGES[1:])


@each_page
def test_commands(page):
    for line in re.split(r"\n|&&| \| ", "\n".join([*blocks(page, "sh"), *spans(page)])):
        if not re.match(r"\s*(nmt [a-z]|make |python -m benchmarks)", line):
            continue
        program, name, *rest = shlex.split(line, comments=True)
        flags = {word.partition("=")[0] for word in rest if word.startswith("--")}
        if program == "make":
            assert "=" in name or f"\n{name}:" in (ROOT / "Makefile").read_text(), line
        elif program == "python":
            module = ROOT / rest[0].replace(".", "/")
            file = module / "__main__.py" if module.is_dir() else module.with_suffix(".py")
            source = file.read_text("utf-8")
            assert all(f'"{flag}"' in source for flag in flags), line
        elif (command := get_command(app).commands[name]).name != "run":  # it passes any on
            assert flags <= {"--help", *(flag for p in command.params for flag in p.opts)}, line


@each_page
def test_blocks_of_yaml(page, tmp_path, monkeypatch):
    monkeypatch.setattr("nmt.settings.checks._check_files", lambda *_: set())
    monkeypatch.setattr("nmt.settings.serving._exists", lambda *_: True)
    monkeypatch.setattr("nmt.settings.references.check_installed", lambda *_: None)
    profile = yaml.safe_load((ROOT / "slurm/config.yaml").read_text())
    for settings in map(yaml.safe_load, blocks(page, "yaml")):
        if "set-resources" in settings:
            assert settings.keys() <= profile.keys()
            assert settings["set-resources"].keys() <= profile["set-resources"].keys()
            continue
        whole = settings if "languages" in settings else merge(AROUND, settings)
        (tmp_path / "my.yaml").write_text(yaml.safe_dump(whole, sort_keys=False))
        load_experiment(tmp_path / "my.yaml")


@each_page
def test_settings_in_the_text(page):
    """As in `training: {epochs: 2}` or `training.epochs`."""
    sections = System.model_fields.keys() - {"languages", "data"}
    for span in spans(page):
        name, _, rest = span.partition(": ")
        if name in sections and rest and page.name != "configuration.md":
            System.model_validate(AROUND | {name: yaml.safe_load(rest)})
        elif re.fullmatch(r"\w+(\.\w+)+", name) and name.partition(".")[0] in sections:
            assert is_setting(name) or re.search(r"\.(json|model|safetensors)$", name), span


def is_setting(name):
    *outer, last = name.split(".")
    section = System
    for key in outer:
        section = next(sections_in(section.model_fields[key].annotation))
    return last in section.model_fields
