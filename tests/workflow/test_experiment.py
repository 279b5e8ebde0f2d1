"""One experiment run for real, and then what each kind of change reruns."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
import sacrebleu
import yaml

from nmt import Translator
from nmt.corpus.files import sha256_of
from tests.browser import browsing
from tests.damage import contents, cut
from tests.project import AWKWARD, ROOT, TWO_SYSTEMS, Project

pytestmark = [pytest.mark.workflow, pytest.mark.xdist_group("experiment")]
BOTH = ["backtranslated.seed1", "baseline.seed1"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("experiment") / AWKWARD, TWO_SYSTEMS)
    project.first_terminal = project.run()
    project.first_runs = project.mlflow_runs()
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy(tmp_path / "copy")


def scores(project):
    with project.store.scores.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {(r["system"], r["checkpoint"], r["test_set"], r["metric"]): r for r in rows}


def lines(path):
    return path.read_text().splitlines()


def system_runs(runs):
    return [run for run in runs if run["experiment"] == "toy"]


@pytest.mark.parametrize("system", ["baseline", "backtranslated"])
def test_model_translations_and_scores_agree(finished, system):
    table, data = scores(finished), finished.data
    output = lines(finished.store.translation(system, "news"))
    assert Translator(finished.store.model(system)).translate(lines(data / "test.en")) == output

    references = [lines(data / "test.de"), lines(data / "dev.de")]
    for name, metric in {"bleu": sacrebleu.BLEU(), "chrf": sacrebleu.CHRF()}.items():
        row = table[system, "selected", "news", name]
        assert float(row["score"]) == pytest.approx(
            metric.corpus_score(output, references).score, abs=1e-4
        )
        assert row["signature"] == str(metric.get_signature())
    assert float(table[system, "selected", "news", "chrf"]["score"]) > 25

    on_dev = {
        key[1]: float(r["score"])
        for key, r in table.items()
        if key[::2] == (system, "dev") and key[3] == "bleu"
    }
    assert set(on_dev) > {"selected", "last", "best", "average_last", "average_best"}
    assert on_dev["selected"] == max(on_dev.values())


def test_a_set_without_references_is_translated_and_not_scored(finished):
    assert len(lines(finished.store.translation("baseline", "blind"))) == 30
    assert not any(key[2] == "blind" for key in scores(finished))


def test_the_terminal_shows_progress_and_ends_with_the_scores(finished):
    terminal = finished.first_terminal
    assert " left, step " in terminal
    started = re.findall(r"^\[(\d+)/(\d+)\] (\w+ \S+)$", terminal, re.MULTILINE)
    assert [int(number) for number, *_ in started] == list(range(1, int(started[0][1]) + 1))
    assert started[-1][2] == "publish toy"
    (log,) = finished.folder.glob(".snakemake/log/*")
    for chatter in ("Select jobs", "Finished jobid", "Job stats", "Assuming", "localrule"):
        assert chatter in log.read_text() and chatter not in terminal
    assert terminal.rindex("BLEU") < terminal.index(f"Model:  {finished.store.model('baseline')}")


def test_mlflow_has_one_run_for_each_system(finished):
    runs = {run["name"]: run for run in system_runs(finished.first_runs)}
    assert len(system_runs(finished.first_runs)) == 2
    assert sorted(runs) == BOTH
    run = runs["backtranslated.seed1"]
    assert (run["status"], run["tags"]["superseded"]) == ("FINISHED", "false")
    assert (run["params"]["backtranslation.method"], run["params"]["model.preset"]) == (
        "beam",
        "compact",
    )
    assert "auto" not in run["params"].values()
    assert [step for step, _ in run["metrics"]["train/loss"]] == [20, 40, 60, 80, 100, 120]
    assert [step for step, _ in run["metrics"]["validation/loss"]] == [0, 40, 80, 120]
    ((_, bleu),) = run["metrics"]["bleu/news"]
    assert f"{bleu:.4f}" == scores(finished)["backtranslated", "selected", "news", "bleu"]["score"]
    assert run["tags"]["sha256.train.toy.source"] == sha256_of(finished.data / "train.en")
    assert run["tags"]["version.sacrebleu"] == sacrebleu.__version__
    config = yaml.safe_load(
        Path(unquote(urlparse(run["artifacts"]).path), "config.yaml").read_text()
    )
    assert config["systems"]["backtranslated"]["training"]["schedule"] == "linear"


def test_every_other_job_is_in_an_experiment_of_its_own(finished):
    stages = {run["name"]: run for run in finished.first_runs if run["experiment"] == "toy/stages"}
    assert stages["binarize toy"]["metrics"]["pairs"] == [[0, 400]]
    # A parallel and a monolingual corpus have this name, so each run has its key too.
    cleanings = [run["metrics"] for name, run in stages.items() if name.startswith("clean toy (")]
    assert len(cleanings) == 2 and all({"kept", "duplicates"} <= run.keys() for run in cleanings)
    assert "validation/bleu" in stages["train backtranslated.seed1.reverse1"]["metrics"]
    assert all(run["metrics"]["seconds"] for run in stages.values())
    assert {run["tags"]["stage"] for run in stages.values()} == {
        path.name for path in (finished.output / ".store").iterdir() if any(path.glob("*/job.json"))
    }


def test_shared_work_is_done_once(finished):
    assert finished.attempts("tokenize") == {"toy": 1}
    assert finished.attempts("subwords") == {"en-de": 1}
    assert set(finished.attempts("train").values()) == {1}


def test_what_changes_nothing_runs_nothing(project):
    (project.data / "train.en").touch()
    project.change(seeds=[1], output="results", decoding={"beam": 5}, model={"dropout": "auto"})
    project.config.write_text(f"# a comment\n{project.config.read_text()}")
    project.change(systems={"backtranslated": {"backtranslation": {"shards": 3}}})
    shutil.rmtree(project.output / ".snakemake")
    terminal = project.run("--cores=2", "--set-resources", "train:mem_mb=9")
    assert "Nothing to be done" in terminal and project.store.summary.read_text() in terminal


def test_the_beam_reruns_translation_and_what_follows(project):
    project.change(decoding={"beam": 2})
    assert set(project.would_run()) == {"select", "translate", "score", "publish"}


def test_a_new_test_set_runs_its_own_jobs(project):
    project.change(data={"test": {"more": {"source": "mono.en", "target": "mono.de"}}})
    mine = [f"{run}.more" for run in BOTH]
    assert project.would_run() == {
        "read": ["more"],
        "overlap": ["more"] * 2,
        "translate": mine,
        "score": mine,
        "publish": [""],
    }


def test_a_new_system_runs_its_own_jobs(project):
    project.change(systems={"deeper": {"model": {"encoder_layers": 2}}})
    names = {name for names in project.would_run().values() for name in names}
    assert {name.partition(".")[0] for name in names} == {"deeper", ""}


def test_a_new_seed_runs_its_own_jobs(project):
    project.change(seeds=[1, 2])
    jobs = project.would_run()
    assert len(jobs["train"]) == 3
    assert all(".seed2" in name for rule in jobs.keys() - {"publish"} for name in jobs[rule])


def test_a_learning_rate_reruns_its_system_and_those_built_on_it(project):
    back = {"languages": {"source": "de", "target": "en"}}
    named = {"backtranslation": {"system": "back"}}
    project.change(systems={"back": back, "backtranslated": named})
    assert "train" not in project.would_run()
    project.change(systems={"back": {"training": {"learning_rate": 0.001}}})
    assert project.would_run()["train"] == ["back.seed1", "backtranslated.seed1"]


@pytest.mark.parametrize(("file", "trainings"), [("train.de", 3), ("mono.de", 1), ("test.de", 0)])
def test_new_content_with_an_older_mtime_reruns_what_depends_on_it(project, file, trainings):
    assert project.would_run() == {}
    path = project.data / file
    path.write_text(path.read_text().replace("e", "a", 1))
    os.utime(path, (0, 0))
    assert f"{file} changed" in project.nmt("status")
    jobs = project.would_run()
    assert (len(jobs["read"]), len(jobs.get("train", []))) == (1, trainings)


def test_status_says_why_it_would_publish_again(project):
    project.store.report.unlink()
    assert "it restores report.html" in project.nmt("status")
    project.change(baseline="backtranslated")
    assert "baseline was baseline, and is backtranslated" in project.nmt("status")


def test_a_card_names_the_checkpoint_and_the_data(finished):
    card = (finished.store.model("baseline") / "README.md").read_text()
    assert "It is the checkpoint `" in card and "| toy | 400 | 400 |" in card
    assert f"| train.en | {sha256_of(finished.data / 'train.en')} |" in card


@pytest.mark.slow
def test_a_setting_changed_and_changed_back(finished, project):
    project.change(systems={"baseline": {"training": {"learning_rate": 0.001}}})
    assert "train baseline.seed1: training.learning_rate was 0.015, and is 0.001" in project.nmt(
        "status"
    )
    project.run()
    assert project.results() != finished.results()
    runs = system_runs(project.mlflow_runs())
    assert sorted(run["tags"]["superseded"] for run in runs) == ["false", "false", "true"]

    project.change(systems={"baseline": {"training": None}})
    assert project.would_run() == {"publish": [""]}
    project.run()
    assert project.results() == finished.results()
    current = [r for r in system_runs(project.mlflow_runs()) if r["tags"]["superseded"] == "false"]
    assert all(run["artifacts"].startswith(project.output.as_uri()) for run in current)  # it moved

    def own(run):  # a verdict also depends on the other systems, so it has a longer history
        return (
            run["name"],
            run["params"],
            {k: v for k, v in run["metrics"].items() if k.count("/") < 2},
        )

    assert [*map(own, current)] == [*map(own, system_runs(finished.first_runs))]


def test_publishing_restores_and_retires_its_own_files_alone(finished, project):
    shutil.rmtree(project.store.model("baseline"))
    project.store.translation("baseline", "my notes").write_text("mine")
    project.change(data={"test": {"blind": None}}, systems={"backtranslated": None})
    assert "backtranslated/ is left from a system" in project.run()
    before, after = finished.results(), project.results()
    assert before.keys() - after.keys() == {"baseline/translations/blind.txt"}
    changed = {name for name in after if after[name] != before.get(name)}
    assert changed == {
        "scores.tsv",
        "baseline/model/README.md",
        "baseline/translations/my notes.txt",
    }


def damage_the_selected_models(project):
    for weights in project.store.root.glob("select/*/model/model.safetensors"):
        cut(weights)
    project.store.report.unlink()


def test_a_dry_run_lists_a_damaged_result_and_leaves_it(project):
    damage_the_selected_models(project)
    before = contents(project.store.root / "select")
    assert set(project.would_run()) == {"select", "translate", "score", "publish"}
    assert contents(project.store.root / "select") == before


@pytest.mark.slow
def test_a_damaged_result_is_made_again_before_its_published_copy_is_touched(finished, project):
    damage_the_selected_models(project)
    terminal = project.run("--cores=2")
    assert "] select baseline.seed1: model/model.safetensors has " in terminal
    assert project.results() == finished.results() and project.store.report.exists()
    assert project.attempts("translate") == finished.attempts("translate")  # the model is the same


@pytest.mark.slow
def test_the_same_command_restores_journals_and_mlflow(finished, project):
    shutil.rmtree(project.store.journals)
    (project.output / "mlflow.db").unlink()
    assert "Nothing to be done" in project.run()
    restored, first = (system_runs(runs) for runs in (project.mlflow_runs(), finished.first_runs))
    assert {r["name"]: r["metrics"] for r in restored} == {r["name"]: r["metrics"] for r in first}


def test_forcing_points_to_redo(project):
    assert "nmt redo" in project.run("--cores=1", "--forcerun", "train", status=1)
    assert "score baseline.seed1.news" in project.nmt("redo", "translate", "baseline", "--delete")
    assert len([*project.store.root.glob("translate/*")]) == 2  # of the other system


def test_a_folder_that_holds_another_experiment_is_refused(project):
    project.change(name="other")
    assert "holds the experiment 'toy'" in project.run(status=1)


def test_bare_snakemake_takes_nothing_from_the_example(project):
    project.change(output=str(project.output))
    command = [sys.executable, "-m", "snakemake", "--cores=all", "--configfile", project.config]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "Nothing to be done" in done.stderr


def test_clean_lists_and_then_removes_what_no_system_uses(finished, project):
    assert project.nmt("clean") == "Nothing is unused.\n"
    project.change(systems={"backtranslated": None})
    (project.output / "backtranslated/mine.txt").touch()
    assert (
        "backtranslated/model" in project.nmt("clean") and project.results() == finished.results()
    )
    project.nmt("clean", "--delete")
    assert [path.name for path in (project.output / "backtranslated").iterdir()] == ["mine.txt"]
    assert len(list(project.store.root.glob("train/*"))) == 1
    assert project.would_run() == {"publish": [""]}


def test_the_report_in_a_browser(finished):
    with browsing(finished.store.report) as page:
        assert page.locator("#scores .verdict").first.inner_text() == "baseline"
        assert "backtranslation.monolingual" in page.inner_text("#settings")
        assert page.locator("#curves polyline").count() == 4
        assert page.locator("#attention img").first.evaluate("image => image.naturalWidth") > 100
        assert "toy" in page.inner_text("#cleaning") and "train" in page.inner_text("#time")


def test_snakemakes_own_tools_work(project):
    assert "workflow is in a good condition" in project.run("--lint")
    assert 'label = "backtranslate"' in project.run("--rulegraph")
    project.run("--report", "snakemake.html")
    assert "backtranslate" in (project.output / "snakemake.html").read_text()
