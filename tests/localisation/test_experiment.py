"""Codes, a glossary and a memory in a whole experiment."""

import json

import pytest
import sacrebleu
import yaml

import nmt
from nmt.corpus.toy import write_toy_corpus
from nmt.errors import UserError
from nmt.plan.receipts import Receipt
from nmt.plan.store import MATCHES, Store
from nmt.text.pipeline import TextPipeline
from tests.in_process import dag_of, run_in_process
from tests.plan import plans

SETS = {name: {"source": f"{name}.en", "target": f"{name}.de"} for name in ("train", "dev", "test")}
CONFIG = {
    "languages": {"source": "en", "target": "de"},
    "data": SETS | {"exclude": []},
    "subwords": {"size": 300},
    "model": {"encoder_layers": 1, "decoder_layers": 1, "width": 16, "feed_forward": 16},
    "training": {"steps": 2, "device": "cpu"},
    "validation": {"samples": 0},
    "decoding": {"method": "greedy", "max_length_ratio": 0.1, "max_length_margin": 4},
}


def configured(folder, has_codes=True, **settings):
    write_toy_corpus(folder, train=60, held_out=4, monolingual=1)
    for file in [*folder.glob("*.en"), *folder.glob("*.de")] * has_codes:
        file.write_text("".join(f"<b>{s}</b> %s\n" for s in file.read_text().splitlines()))
    (folder / "my.yaml").write_text(yaml.safe_dump(CONFIG | settings))
    return folder / "my.yaml"


def keys(config, stage):
    return {job.key for job in dag_of(config).plan.jobs.values() if job.stage == stage}


@pytest.mark.parametrize("has_codes", [False, True])
def test_placeholders_follow_the_corpus(tmp_path, has_codes):
    auto = keys(configured(tmp_path, has_codes), "train")
    stated = {"tokenization": {"placeholders": has_codes}}
    assert auto == keys(configured(tmp_path, has_codes, **stated), "train")


def test_an_outside_system_is_scored_on_the_same_sets(tmp_path):
    systems = {"ours": {}, "theirs": {"translations": {"test": "test.de"}}}
    assert len(keys(configured(tmp_path, systems=systems), "read")) == len(SETS)


def test_a_faulty_glossary_stops_the_run_before_it_starts(tmp_path):
    with pytest.raises(UserError, match="`glossary`: there is no file"):
        dag_of(configured(tmp_path, glossary="terms.tbx"))
    (tmp_path / "terms.tbx").write_text("<martif>")
    with pytest.raises(UserError, match="not well-formed"):
        dag_of(tmp_path / "my.yaml")


def test_a_selection_without_a_calibration_is_kept_and_calibrated(tmp_path):
    before = plans.plan(tmp_path, a={})
    job = before.jobs[before.runs[0].select]
    Receipt(job.name, job.arguments).write(Store(tmp_path).result("select", job.key))
    after = plans.plan(tmp_path, a={})
    assert plans.new_jobs(before, after) == {"translate": 1, "score": 1, "publish": 1}
    assert sum(job.arguments.get("calibrates", False) for job in after.jobs.values()) == 1


@pytest.mark.lengthy
def test_a_run_with_a_glossary_and_a_memory(tmp_path):
    config = configured(tmp_path, glossary="terms.tsv", memory="memory.tsv")
    sources, references = ((tmp_path / f"test.{c}").read_text().splitlines() for c in ("en", "de"))
    (tmp_path / "terms.tsv").write_text(f"{sources[0].split()[1]}\tDings\n")
    own, near = f"{sources[0]}\t{references[0]}", f"{sources[0]} too\tAuch"
    (tmp_path / "memory.tsv").write_text(f"{own}\n{near}\n")
    plan, store = run_in_process(config)

    text = TextPipeline.load(store.model("baseline"))
    assert text.source.placeholders and text.preparation.terms and text.preparation.matches
    assert (store.model("baseline") / "confidence.en-de.json").is_file()
    (job,) = (j for j in plan.jobs.values() if (j.stage, j.name[-4:]) == ("translate", "test"))
    similarity, target = json.loads((store.result(job.stage, job.key) / MATCHES).read_text())[
        "matches"
    ][0]
    assert similarity < 1 and target == "Auch"
    scores = nmt.read_results(store.output).scores.query("test_set == 'test'")
    scores = scores.set_index("metric").score
    copied = sacrebleu.corpus_bleu(sources, [references]).score
    assert scores["bleu_of_source"] == pytest.approx(copied, abs=0.01)
    assert scores["term_use"] == 100 and scores["bleu_without_codes"] < scores["bleu"]
    assert all(words in store.report.read_text() for words in ("The match alone", "A copy of the"))
