"""Every configuration in the manual is planned, on stand-ins for the files that it names."""

import re

import pytest
import yaml

from nmt.corpus import mtdata
from nmt.corpus.files import sha256_of
from nmt.plan.planner import plan_experiment
from nmt.settings.directions import files_of, fill
from nmt.settings.document import Document
from nmt.settings.loading import load_experiment, merge, read_experiment
from nmt.settings.model import Model
from nmt.settings.section import sections_in
from nmt.settings.system import System
from nmt.settings.training import Training
from nmt.settings.validation import Validation
from nmt.training.setup.recipe import Recipe
from tests.docs.pages import PAGES, README, blocks, each_page, spans
from tests.project import ROOT

FILES = {"source": "a.en", "target": "a.de"}
# What a fragment, which is a block without `languages`, takes for granted.
AROUND = {
    "languages": {"source": "en", "target": "de"},
    "data": {"train": {"news": FILES}, "dev": FILES, "monolingual": {"crawl": FILES}},
}
HOW_TO = [README, *(page for page in PAGES if page.parent.name == "how-to")]


def write_stand_ins(config):
    """Each file that the configuration names becomes a table with all of its languages."""
    experiment, _ = read_experiment(Document(config))
    paths = set()
    for system in experiment.systems.values():
        paths |= {system.glossary, *(system.translations or {}).values()}
        for entry in system.data.entries().values():
            for filled in (fill(entry, direction) for direction in experiment.scope):
                written = [*files_of(filled), *filter(None, [getattr(filled, "weights", None)])]
                names = [name.replace("**/", "").replace("*", "a") for name in written]
                paths |= {match.file for match in system.data.matches(names)}
    languages = sorted({code for d in experiment.scope for code in (d.source, d.target)})
    rows = languages, [f"A sentence in {code}." for code in languages]
    for path in (config.parent / path for path in paths if path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join("\t".join(row) + "\n" for row in rows))


def planned(settings, folder, page):
    folder.mkdir()
    config = folder / "my.yaml"
    config.write_text(yaml.safe_dump(settings, sort_keys=False))
    for code in blocks(page, "python"):
        if plugin := re.match(r"# (\w+\.py)\n", code):
            (folder / plugin[1]).write_text(code)
    write_stand_ins(config)
    return plan_experiment(load_experiment(config, {"output": str(folder / "results")}), sha256_of)


@each_page
def test_blocks_of_yaml(page, tmp_path, monkeypatch):
    # mtdata's index is slow to build. A slow test looks the manual's IDs up in it.
    download = {"url": "https://example.org/pairs.tsv", "ext": "tsv"}
    monkeypatch.setattr(mtdata, "find", lambda id: mtdata.PublicCorpus.of({"did": id, **download}))
    profile = yaml.safe_load((ROOT / "slurm/config.yaml").read_text())
    for number, settings in enumerate(map(yaml.safe_load, blocks(page, "yaml"))):
        if "set-resources" in settings:
            assert settings.keys() <= profile.keys()
            assert settings["set-resources"].keys() <= profile["set-resources"].keys()
            continue
        whole = settings if "languages" in settings else merge(AROUND, settings)
        plan = planned(whole, tmp_path / str(number), page)
        scored = {run.system for run in plan.runs if run.scores}
        assert scored >= set(settings.get("systems", ["baseline"])), settings


@pytest.mark.parametrize("page", HOW_TO, ids=lambda page: page.name)
def test_a_how_to_starts_with_a_configuration_and_the_commands_for_it(page):
    first = yaml.safe_load(blocks(page, "yaml")[0])
    assert first.keys() >= {"languages", "data"}
    commands = next(block for block in blocks(page, "sh") if "nmt run my.yaml" in block)
    assert commands in page.read_text("utf-8").partition("\n## ")[0]
    for system, folder in re.findall(r"results/(\w+)/(?:\w+-\w+/)?(\w+)", commands):
        settings = merge(first, first.get("systems", {"baseline": {}})[system])
        assert folder == "model" or folder in settings["export"]


@each_page
def test_settings_in_the_text(page):
    """As in `training: {epochs: 2}` or `training.epochs`."""
    sections = System.model_fields.keys() - {"languages", "data"}
    for span in spans(page):
        name, _, rest = span.partition(": ")
        if name in sections and rest and page.name != "configuration.md":
            System.model_validate(AROUND | {name: yaml.safe_load(rest)})
        elif re.fullmatch(r"\w+(\.\w+)+", name) and name.partition(".")[0] in sections:
            assert re.search(r"\.(json|model|safetensors)$", name) or is_setting(name), span


def is_setting(name):
    *outer, last = name.split(".")
    section = System
    for key in outer:
        section = next(sections_in(section.model_fields[key].annotation))
    return last in section.model_fields


def test_the_table_of_defaults_is_what_a_training_chooses():
    page = (ROOT / "docs/defaults.md").read_text("utf-8").replace(",", "")
    rows = re.findall(r"^\| (\d+|More) \| `(\w+)` \| (\d+) \| (\d+) \|$", page, re.MULTILINE)
    assert rows[-1][0] == "More"
    least, settings = 1000, ("model.preset", "training.batch_tokens", "training.warmup_steps")
    for limit, *listed in rows:
        most = 100 * least if limit == "More" else int(limit)
        for tokens in (least, most):
            choices = Recipe(tokens, tokens, Model(), Training(patience=5), Validation()).choices
            assert [str(choices[name].value) for name in settings] == listed, tokens
        least = most + 1
