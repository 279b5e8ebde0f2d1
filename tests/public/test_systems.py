"""Public models and outside systems in whole experiments."""

import gzip
import shutil
import sys
from collections import Counter
from itertools import product

import pytest
import sacrebleu

import nmt
from nmt import Translator
from nmt.corpus.toy import write_toy_corpus
from nmt.errors import UserError
from nmt.settings.loading import merge
from nmt.tracking.journal import Journal
from tests.in_process import dag_of, run_due_jobs, run_in_process
from tests.plan.plans import trainings
from tests.project import BASELINE, ROOT, Project
from tests.toy import notices

pytestmark = pytest.mark.lengthy

TEST = {"test": {"news": {"source": "test.en", "target": "test.de"}}}
BRIEF = {
    "training": {"steps": 2},
    "validation": {"every": 2, "samples": 1},
    "decoding": {"method": "greedy", "max_length_ratio": 0.1, "max_length_margin": 4},
}
SHOUT = "import sys\nfor line in sys.stdin: print(line.upper(), end='')\n"
LENGTH = "import sys\nfor line in open(sys.argv[1]): print(len(line.split()))\n"


def outside_project(folder, **systems):
    """An experiment without training data. The vendor has the references, but for one line."""
    settings = {"name": "toy", "languages": BASELINE["languages"], "systems": systems}
    project = Project.create(folder, settings | {"data": {"root": "my data", **TEST}})
    references = (project.data / "test.de").read_text().splitlines()
    (folder / "vendor.de").write_text("\n".join(["Nichts.", *references[1:]]) + "\n")
    (folder / "shout.py").write_text(SHOUT)
    return project


def failure_of(project):
    failed = run_due_jobs(dag := dag_of(project.config))
    return notices(Journal(dag.store.journal(failed.key)))


@pytest.mark.slow
def test_every_kind_of_system_stands_in_one_report(tiny, tmp_path):
    systems = {
        "public": {"pretrained": "my t5"},
        "tuned": {"start": "my t5", "lora": {"rank": 2}, "export": {"ctranslate2": "float32"}},
        "vendor": {"translations": {"news": "vendor.de"}},
        "outside": {"command": f"{sys.executable} shout.py"},
    }
    scoring = {"commands": {"words": f"{sys.executable} length.py {{translation}}"}}
    project = outside_project(tmp_path, **systems)
    project.change(data=BASELINE["data"], scoring=scoring, **BRIEF)
    (tmp_path / "length.py").write_text(LENGTH)
    shutil.copytree(tiny("t5").folder, tmp_path / "my t5")
    terminal = project.run("--cores=2")

    assert all(name in terminal and name in project.store.report.read_text() for name in systems)
    scores = nmt.read_results(project.output).scores.query("test_set == 'news'")
    scores = scores.query("checkpoint == 'selected'").set_index(["system", "metric"]).score
    vendor, references = (
        path.read_text().splitlines() for path in (tmp_path / "vendor.de", project.data / "test.de")
    )
    assert scores["vendor", "bleu"] == pytest.approx(
        sacrebleu.corpus_bleu(vendor, [references]).score, abs=0.01
    )
    assert scores["vendor", "words"] == pytest.approx(len(" ".join(vendor).split()) / 12, abs=0.01)
    sources = (project.output / "sets/news.source.txt").read_text().splitlines()
    assert sources == (project.data / "test.en").read_text().splitlines()
    assert (
        project.store.translation("outside", "news").read_text()
        == "\n".join(sources).upper() + "\n"
    )
    for system in ("public", "tuned"):
        published = project.store.translation(system, "news").read_text().splitlines()
        assert Translator(project.store.model(system)).translate(sources) == published
    runs = {run["name"]: run for run in project.mlflow_runs() if run["experiment"] == "toy"}
    assert runs["vendor.seed1"]["tags"]["verdict.bleu/news"] == "better"
    assert runs["tuned.seed1"]["params"]["public_model"] == "my t5"
    assert {run["status"] for run in runs.values()} == {"FINISHED"}
    assert project.would_run() == {}


@pytest.mark.slow
def test_a_public_model_back_translates_teaches_and_is_tuned_for_several_directions(tiny, tmp_path):
    shutil.copytree(tiny("nllb").folder, tmp_path / "nllb")
    teaching = {"teachers": "tuned", "level": "sequence", "beam": 1, "shards": 1}
    systems = {
        "tuned": {"start": "nllb", "backtranslation": {"monolingual": "web", "system": "nllb"}},
        "student": {"methods": {"distillation": teaching}},
        "further": {"start": "tuned"},
        "both": {"ensemble": ["tuned", "further"]},
    }
    settings = merge(BASELINE, BRIEF) | {"systems": systems}
    project = Project.create(tmp_path, settings)
    for name in ("train.en", "train.de", "mono.de"):
        lines = (project.data / name).read_text().splitlines(keepends=True)
        (project.data / name).write_text("".join(lines[:20]))
    project.change(
        languages={"source": ["en", "de"], "target": ["de", "en"]},
        data={
            "train": {"toy": {"source": "train.{source}", "target": "train.{target}"}},
            "dev": {"source": "dev.{source}", "target": "dev.{target}"},
            "monolingual": {"web": {"target": "mono.de", "languages": BASELINE["languages"]}},
        },
    )
    _, store = run_in_process(project.config)
    sources = (project.data / "dev.de").read_text().splitlines()
    for system in systems:
        published = store.translation(system, "dev.de-en").read_text().splitlines()
        assert (
            Translator(store.model(system), source="de", target="en").translate(sources)
            == published
        )


def test_outside_systems_need_no_training_data_and_an_edited_script_runs_again(tmp_path):
    command = f"{sys.executable} shout.py"
    project = outside_project(
        tmp_path, a={"command": command}, b={"translations": {"news": "vendor.de"}}
    )
    run_in_process(project.config)
    assert nmt.read_results(project.output).comparison.verdict.dropna().isin(["better"]).any()
    (tmp_path / "shout.py").write_text(SHOUT.replace("upper", "lower"))
    _, store = run_in_process(project.config)
    assert (
        store.translation("a", "news").read_text() == (project.data / "test.en").read_text().lower()
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_vendors_file_from_windows_reads_as_a_clean_one(tmp_path, encoding):
    project = outside_project(tmp_path, vendor={"translations": {"news": "vendor.de"}})
    clean = (file := tmp_path / "vendor.de").read_text()
    file.write_text(clean + "\n", encoding, newline="\r\n")
    assert run_in_process(project.config)[1].translation("vendor", "news").read_text() == clean


def test_a_file_in_another_order_is_sorted_by_its_sources_or_gets_a_warning(tmp_path):
    files = {"table": "it.csv", "memory": "it.tmx", "plain": "it.de", "right": "vendor.de"}
    systems = {name: {"translations": {"news": file}} for name, file in files.items()}
    project = outside_project(tmp_path, **systems)
    source, target = ((project.data / f"test.{code}").read_text() for code in ("en", "de"))
    pairs = [*zip(source.splitlines(), target.splitlines(), strict=True)][::-1]
    rows = (f'{i},"{en}","{de}"\n' for i, (en, de) in enumerate(pairs))
    (tmp_path / "it.csv").write_text("id,English,German\n" + "".join(rows))
    unit = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="de"><seg>{}</seg></tuv></tu>'
    body = "".join(unit.format(*pair) for pair in pairs)
    (tmp_path / "it.tmx").write_text(f'<tmx version="1.4"><header/><body>{body}</body></tmx>')
    (tmp_path / "it.de").write_text("".join(f"{de}\n" for _, de in pairs))
    plan, store = run_in_process(project.config)
    assert {store.translation(name, "news").read_text() for name in ("table", "memory")} == {target}
    said = [notices(Journal(store.journal(key))) for key in plan.jobs]
    (warning,) = [text for text in said if "neighbouring" in text]
    assert "it.de" in warning


def test_a_file_or_a_command_with_a_line_too_few_is_refused(tmp_path):
    project = outside_project(tmp_path, vendor={"translations": {"news": "vendor.de"}})
    (tmp_path / "vendor.de").write_text("Eins.\nZwei.\n")
    assert "vendor.de has 2 lines, and its set has 12" in failure_of(project)
    (tmp_path / "vendor.de").write_text("Fünf.\n" * 12, "cp1252")
    assert failure_of(project).rstrip().endswith("line 1: not UTF-8 text. Save it as UTF-8.")
    project.change(systems={"vendor": {"translations": None, "command": "head -n 3"}})
    assert "wrote 3 lines for 12" in failure_of(project)


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ({"translations": {"nwes": "vendor.de"}}, "names 'nwes', but the sets are news"),
        ({"translations": {"news": "lost.de"}}, "there is no file"),
        ({"command": "cat | sort"}, "runs without a shell"),
        ({"command": "cat", "decoding": {"beam": 2}}, "has no effect"),
        ({"command": "cat", "pretrained": "hf:a/b"}, "cannot be combined with"),
        ({"pretrained": "hf:a/b", "lora": True}, "`lora` needs a Hugging Face model under `start`"),
        ({"pretrained": "hf:a/b", "prompt": "Translate."}, "must have `{text}` exactly once"),
        ({"start": "hf:a/b"}, "needs pairs to train on"),
    ],
)
def test_a_setting_that_cannot_work_is_named(tmp_path, system, message):
    with pytest.raises(UserError, match=message):
        dag_of(outside_project(tmp_path, it=system).config)


@pytest.mark.parametrize(
    ("source", "target", "system", "message"),
    [
        (["en", "fr"], "de", {"translations": {"news": "vendor.{target}"}}, "one file for several"),
        ("en", ["de", "fr"], {"pretrained": "hf:a/b", "prompt": "{text}"}, "must have `{target}`"),
    ],
)
def test_several_directions_must_be_told_apart(tmp_path, source, target, system, message):
    project = outside_project(tmp_path, it=system)
    shutil.copy(project.data / "test.en", project.data / "test.fr")
    files = {"source": "test.{source}", "target": "test.{target}"}
    project.change(languages={"source": source, "target": target}, data={"test": {"news": files}})
    with pytest.raises(UserError, match=message):
        dag_of(project.config)


def test_a_reverse_model_does_not_get_the_defaults_of_fine_tuning(tiny, tmp_path):
    shutil.copytree(tiny("t5").folder, tmp_path / "t5")
    tuned = {"start": "t5", "backtranslation": {"monolingual": "web"}}
    web = {"data": {"monolingual": {"web": {"target": "mono.de"}}}}
    project = Project.create(
        tmp_path, merge(BASELINE, web) | {"model": {}, "systems": {"tuned": tuned}}
    )
    found = {
        name: given["training"] for name, given in trainings(dag_of(project.config).plan).items()
    }
    assert {name: training["optimizer"] for name, training in found.items()} == {
        "tuned.seed1": "adamw",
        "tuned.seed1.reverse1": "muon",
    }


def test_the_dag_of_the_nllb_recipe_builds(tmp_path):
    write_toy_corpus(data := tmp_path / "americasnlp/aym", train=20, held_out=3, monolingual=1)
    for name, (toy, code) in product(("train", "dev", "test"), [("en", "es"), ("de", "aym")]):
        (data / f"{name}.{code}.gz").write_bytes(
            gzip.compress((data / f"{name}.{toy}").read_bytes())
        )
    plan = dag_of(shutil.copy(ROOT / "config/nllb.yaml", tmp_path / "nllb.yaml")).plan
    stages = Counter(job.stage for job in plan.jobs.values())
    assert (stages["fetch"], stages["train"], stages["export"], stages["subwords"]) == (2, 2, 1, 0)
