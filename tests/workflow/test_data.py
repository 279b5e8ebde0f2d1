"""Users' data as it comes, through real Snakemake."""

import csv
import zipfile
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.sax.saxutils import escape

import pytest

from nmt.settings.loading import merge
from tests.corpus.samples import tmx
from tests.project import BASELINE, ROOT, Project

pytestmark = pytest.mark.workflow


@pytest.mark.slow
def test_from_a_zipped_memory_and_a_spreadsheet_without_dev_to_scores(tmp_path):
    train = {"toy": None, "memory": {"path": "*.zip", "shards": 2}, "sheet": "sheet.csv"}
    changes = {
        "data": {"train": train, "dev": None, "split": {"dev": 9, "test": 7}},
        "tokenization": {"placeholders": True},
        "training": {"steps": 30},
    }
    project = Project.create(tmp_path, merge(BASELINE, changes))
    sides = ((project.data / f"train.{code}").read_text().splitlines() for code in ("en", "de"))
    pairs = list(zip(*sides, strict=True))
    units = (
        {"en-US": f'<ph x="1"/>{escape(s)}', "de-DE": f'<ph x="1"/>{t}'} for s, t in pairs[20:]
    )
    with zipfile.ZipFile(project.data / "export.zip", "w") as archive:
        archive.writestr("memory.tmx", tmx(*units))
    with (project.data / "sheet.csv").open("w") as file:
        copies = [(f"Copy of the line {i}",) * 2 for i in range(30)]
        csv.writer(file, delimiter=";").writerows([("English", "German"), *pairs[:20], *copies])

    alarm = "cleaning dropped most of this corpus"
    assert alarm in project.run("--until", "clean")
    terminal = project.run()
    assert terminal.rindex(alarm) > terminal.rindex("BLEU")
    assert alarm in project.store.report.read_text("utf-8")
    assert project.attempts("binarize").keys() == {"memory.shard1", "memory.shard2", "sheet"}
    output = project.store.translation("baseline", "test").read_text().splitlines()
    assert len(output) == 7 and max(line.count("<g1/>") for line in output) == 1
    (run,) = (run for run in project.mlflow_runs() if run["name"] == "clean sheet")
    assert "copies" in run["tags"]["warning"]
    assert "'Copy " in Path(unquote(urlparse(run["artifacts"]).path), "dropped.txt").read_text()


@pytest.mark.parametrize(("recipe", "downloads"), [("wmt14-en-de", 4), ("iwslt14-de-en", 0)])
def test_the_dags_of_the_large_recipes_build(tmp_path, recipe, downloads):
    project = Project(tmp_path)
    project.config.write_text((ROOT / "config" / f"{recipe}.yaml").read_text())
    (tmp_path / "de-en.tgz").touch()
    jobs = project.would_run()
    assert (len(jobs.get("download", [])), jobs["train"]) == (downloads, ["baseline.seed1"])
