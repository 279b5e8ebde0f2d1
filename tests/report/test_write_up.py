"""A real experiment with two seeds, an export and dropped pairs: its report, cards and tables."""

import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import chdir
from dataclasses import replace
from datetime import date

import pytest

from nmt import UserError, read_results
from nmt.plan.arguments.evaluation import Publish
from nmt.plan.plan import Plan
from nmt.plan.store import Store
from nmt.report.differences import differences
from nmt.report.experiment import ExperimentResults
from nmt.report.histories import Histories
from nmt.report.write_up import write_up
from nmt.settings.loading import merge
from nmt.tracking.journal import Journal
from tests.browser import browsing
from tests.in_process import run_in_process
from tests.project import BASELINE, Project

pytestmark = [pytest.mark.lengthy, pytest.mark.xdist_group("report")]

CHANGES = {
    "seeds": [1, 2],
    "data": {
        "train": {"toy": {"rows": "1-50"}},
        "test": {"1e3": {"source": "test.en", "target": "test.de"}},
        "monolingual": {"crawl": {"target": "mono.de", "rows": "1-20"}},
    },
    "training": {"steps": 6},
    "validation": {"every": 3, "samples": 1},
    "decoding": {"method": "greedy", "max_length_ratio": 1, "max_length_margin": 1},
    "systems": {
        "NA": {"export": {"ctranslate2": "int8", "shortlist": True}},
        "1": {
            "data": {"train": {"toy": {"rows": "1-40"}}},
            "model": {"dropout": 0.05},
            "training": {"steps": 4},
            "backtranslation": {"monolingual": "crawl"},
        },
    },
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("report"), merge(BASELINE, CHANGES))
    project.config.write_text(project.config.read_text().replace("1e3:", "'1e3':"))
    for language, faulty in (("en", ["", "A cat."]), ("de", ["Ein Hund.", ""])):
        lines = (file := project.data / f"train.{language}").read_text().splitlines()
        file.write_text("".join(f"{line}\n" for line in (*faulty, lines[0], *lines)))
    return run_in_process(project.config)[1]


@pytest.fixture
def store(finished, tmp_path):
    """A copy to damage."""
    skipped = shutil.ignore_patterns("*.safetensors", "*.pt", "*.bin")
    return Store(shutil.copytree(finished.output, tmp_path / "copy", True, skipped))


def written(store):
    plan = Plan.load(store)
    outcomes = plan.jobs[plan.publish].given(Publish).outcomes
    with chdir(store.output):
        return write_up(store, plan, outcomes, "NA").files


def table_in(page, section):
    """The cells of a section's first table, by the first cell of their row."""
    cells = "table => [...table.rows].map(r => [...r.cells].map(c => c.textContent.trim()))"
    return {name: rest for name, *rest in page.locator(f"{section} table").first.evaluate(cells)}


def test_the_report_has_the_experiments_figures(finished):
    results = read_results(finished.output)
    with browsing(finished.report) as page:
        languages, day = page.inner_text("#about").split(" · Finished on ")
        assert languages == "English (en) → German (de)"
        assert 0 <= (date.today() - date.fromisoformat(day)).days <= 1

        scores = table_in(page, "#scores")
        assert list(scores) == ["System", "NA", "NA (ctranslate2)", "1"]
        seeds = results.scores.query(
            "system == '1' and test_set == '1e3' and metric == 'chrf'"
        ).score
        mean, _, spread = map(float, scores["1"][8:11])
        assert (mean, spread) == pytest.approx((seeds.mean(), seeds.std()), abs=0.006)
        assert scores["System"][:2] == ["MB", "Words/s"]
        size = (finished.model("NA") / "model.safetensors").stat().st_size
        assert float(scores["NA"][0]) == pytest.approx(size / 1e6, abs=0.051)
        assert int(scores["NA (ctranslate2)"][1].replace(",", "")) > 0
        assert (finished.export("NA") / "vmap.txt").is_file()

        differs = table_in(page, "#settings")
        assert differs["data.train.toy.rows"] == ["1-50", "1-40"]
        assert (differs["Real pairs"], differs["Steps"]) == (["47", "37"], ["6", "4"])
        assert differs["Synthetic pairs"] == ["0", "20"]
        assert all(differs["Selected checkpoint"]) and "model.width" not in differs
        dropout = page.locator("#settings tr", has_text="model.dropout")
        assert dropout.locator(".auto").all_inner_texts() == differs["model.dropout"][:1]
        assert dropout.locator("mark").all_inner_texts() == ["0.05"]

        cleaning = table_in(page, "#cleaning")
        assert cleaning["toy (for 1)"] == ["40", "37", "3", "7.5%", "empty 2; duplicates 1"]
        page.click("#cleaning summary")
        assert "Ein Hund." in page.inner_text("#cleaning .example")

        ours, theirs = (
            finished.translation(s, "1e3").read_text().splitlines() for s in ("1", "NA")
        )
        changed = f"{sum(map(str.__ne__, ours, theirs))} of {len(ours)} translations changed"
        assert page.inner_text("#sentences summary").strip() == f"1 against NA on 1e3: {changed}"
        assert page.locator("#curves polyline").count() == 2 * 2 * 2
        assert page.locator("#attention img").first.evaluate("image => image.naturalWidth") > 100
        assert page.locator(".copy").count() == page.locator("table, pre").count()
        assert "unknown" not in page.inner_text("body")


@pytest.mark.parametrize("width", [1280, 390])
def test_the_report_fits_the_screen_and_its_sentences_are_readable(finished, width):
    with browsing(finished.report, width) as page:
        page.locator("details").evaluate_all("all => all.forEach(part => part.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        texts = page.locator("td[data-label]:not(:empty)")
        assert min(texts.evaluate_all("all => all.map(cell => cell.offsetWidth)")) > 200
        hidden = (
            "all => all.map(table => table.parentNode.scrollWidth - table.parentNode.clientWidth)"
        )
        assert not any(page.locator(".scores, .sentences").evaluate_all(hidden))


def test_files_of_one_name_differ_by_their_content(finished):
    plan = Plan.load(finished)
    run = plan.runs[0]
    other = replace(run, system="b", checksums=run.checksums | {"train.toy.target": "f" * 64})
    table = differences([run, other], plan, Histories(finished))
    assert [name for name in table.index if name.startswith("data.")] == ["data.train.toy.target"]
    ours, theirs = table.loc["data.train.toy.target"]
    assert ours.text == f"train.de ({run.checksums['train.toy.target'][:8]})"
    assert (theirs.text, theirs.differs) == ("train.de (ffffffff)", True)


def test_the_time_of_a_validation_is_interpolated(finished):
    by_steps, by_minutes = ExperimentResults(finished, Plan.load(finished), "NA").page().charts
    assert [step for step, _ in by_steps.curves[0][1]] == [3, 6]
    (halfway, _), (end, _) = by_minutes.curves[0][1]  # only the last step has logged its time
    assert 0 < halfway == pytest.approx(end / 2)


def test_a_models_second_direction_has_its_own_languages_and_curves(store, monkeypatch):
    plan = Plan.load(store)
    Journal(store.journal(plan.runs[0].train)).metrics({"validation/reverse/bleu": 77.0}, 6)
    monkeypatch.setattr("nmt.plan.plan.Run.is_opposite", True)
    histories = Histories(store)
    assert histories.curves(plan.runs[0])["validation/bleu"] == {6: 77}
    assert histories.settings(plan.runs[0])["languages.source"] == "de"


def test_each_journal_is_read_once(finished, monkeypatch):
    reads, read = Counter(), Journal.read
    monkeypatch.setattr(Journal, "read", lambda self: reads.update([self.path]) or read(self))
    assert written(finished)[finished.report] == finished.report.read_text("utf-8")
    assert set(reads.values()) == {1}


def test_without_journals_figures_are_unknown_and_not_zero(store):
    shutil.rmtree(store.journals)
    files = written(store)
    assert files[store.scores] == store.scores.read_text("utf-8")
    card = files[store.model("NA") / "README.md"]
    assert "| toy | unknown | unknown |" in card and "| dev | unknown |  |" in card
    assert "Versions" not in card and "checkpoint `" not in card
    store.report.write_text(files[store.report], "utf-8")
    with browsing(store.report) as page:
        assert "missing or cut short" in page.inner_text("#gaps")
        assert table_in(page, "#cleaning")["crawl"][:4] == ["unknown"] * 4
        assert {cells[1] for cells in table_in(page, "#time").values()} == {"Time", "unknown"}
        differs = table_in(page, "#settings")
        assert differs["Real pairs"] == differs["Steps"] == ["unknown"] * 2
        assert differs["model.dropout"] == ["unknown", "0.05"]
    with pytest.warns(UserWarning, match="missing or cut short"):
        results = read_results(store.output)
        assert results.curves.empty and results.settings["model.dropout"][0] == "auto"


def test_a_training_whose_journal_is_cut_short_has_no_final_figures(store):
    journal = store.journal(Plan.load(store).runs[0].train)
    os.truncate(journal, journal.read_bytes().index(b'"step": 6'))
    html = written(store)[store.report]
    assert "unknown / 6" in html and ">at least " in html and "Finished on" not in html


@pytest.mark.filterwarnings("ignore:Journals of")
def test_journals_may_be_cut_anywhere(store):
    chance, whole = random.Random(0), read_results(store.output).curves
    for _ in range(2):
        for journal in sorted(store.journals.iterdir()):
            os.truncate(journal, chance.randint(0, journal.stat().st_size))
        assert written(store)[store.summary] == store.summary.read_text("utf-8")
        curves = read_results(store.output).curves
        assert len(curves.merge(whole)) == len(curves) < len(whole)


def test_results_keep_names_as_text(finished):
    results = read_results(str(finished.output))
    assert set(results.scores.system) == set(results.curves.system) == {"NA", "1"}
    assert set(results.comparison.test_set) == {"1e3", "dev"}
    assert results.comparison.query("system == 'NA'").difference.isna().all()
    curve = results.curves.query("system == '1' and seed == 2 and metric == 'validation/bleu'")
    assert curve.step.tolist() == [3, 4]
    joined = results.scores.merge(results.settings)
    assert len(joined) == len(results.scores)
    assert set(joined.query("system == '1'")["model.dropout"]) == {0.05}
    assert results.settings["model.dropout"].dtype == float  # so `auto` is resolved


def test_results_need_no_torch_and_light_stages_no_pandas(finished):
    code = (
        "import sys, nmt, nmt.cli, nmt.stages.score; assert 'pandas' not in sys.modules;"
        "results = nmt.read_results(sys.argv[1]); results.curves, results.settings;"
        "assert not {'torch', 'mlflow', 'snakemake'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, finished.output], check=True)


def test_a_wrong_folder_is_a_clear_error(store):
    for folder in (store.output.parent, store.model("NA"), store.scores, store.output / "typo"):
        with pytest.raises(UserError, match="Give the folder that the experiment's `output` names"):
            read_results(folder)
    store.scores.unlink()
    with pytest.raises(UserError, match="Run the experiment to its end"):
        read_results(store.output)


def test_a_later_runs_settings_are_not_given_with_the_earlier_scores(store):
    plan = Plan.load(store)
    replace(plan, publish="unfinished").save(store)
    results = read_results(store.output)
    with pytest.raises(UserError, match="has not finished"):
        len(results.settings)
    shutil.rmtree(store.root)
    assert read_results(store.output).scores.equals(results.scores)
    with pytest.raises(UserError, match="curves and settings need it"):
        len(results.curves)


def test_an_export_is_zero_shot_where_its_original_is(finished):
    plan = Plan.load(finished)
    publish = plan.jobs[plan.publish]
    outcomes = [
        outcome | {"zero_shot": ["1e3"] * (outcome["system"] == "NA")}
        for outcome in publish.arguments["outcomes"]
    ]
    plan.jobs[plan.publish] = replace(publish, arguments=publish.arguments | {"outcomes": outcomes})
    marked = {c.name: c.zero_shot for c in ExperimentResults(finished, plan, "NA").comparisons()}
    assert (marked["1e3"], marked["dev"]) == ({"NA", "NA (ctranslate2)"}, set())
