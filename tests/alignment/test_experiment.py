"""`align` and `cleaning.similarity` in an experiment."""

import csv
from collections import Counter
from contextlib import chdir
from pathlib import Path
from random import Random

import pytest
import yaml

from nmt.corpus.document_languages import check_languages
from nmt.corpus.split import DOCUMENTS
from nmt.corpus.stored import StoredCorpus
from nmt.direction import Direction
from nmt.documents.formats import FORMATS
from nmt.errors import UserError
from nmt.plan.arguments.evaluation import Publish
from nmt.plan.receipts import Receipt
from nmt.plan.store import Store
from nmt.plan.survey import Survey
from nmt.settings.loading import merge
from nmt.settings.pairing import DOCUMENT_SUFFIXES
from nmt.stages.__main__ import run_job
from nmt.tracking.journal import Journal
from tests.alignment.documents import ENGLISH, GERMAN, sentence, write_site
from tests.in_process import dag_of, run_in_process
from tests.plan.plans import new_jobs, of_the_first_release, plan
from tests.toy import notices, run_stage, store_rows

SITE = {"source": "en", "target": "{target}/**/*.html", "align": {"encoder": "none"}}
SETTINGS = {
    "languages": {"source": "en", "target": "de"},
    "data": {"train": {"site": SITE}, "split": {"dev": 5, "test": 5}},
    "cleaning": {"skip": ["language", "copies"]},
    "subwords": {"size": 320},
    "model": {"encoder_layers": 1, "decoder_layers": 1, "width": 16, "feed_forward": 16},
    "training": {"steps": 1, "device": "cpu"},
    "decoding": {"method": "greedy"},
}


def configure(folder, site=(), **changes):
    settings = merge(merge(SETTINGS, {"data": {"train": {"site": dict(site)}}}), changes)
    (folder / "my.yaml").write_text(yaml.safe_dump(settings))
    return folder / "my.yaml"


def run_only(config, *stages):
    dag = dag_of(config)
    jobs = [job for job in dag.plan.jobs.values() if job.stage in stages]
    with chdir(dag.store.output):
        done = [run_job(job, Store(Path()), 1, False, dag.plan) for job in jobs]
    return all(done), str([notices(Journal(dag.store.journal(job.key))) for job in jobs])


@pytest.mark.lengthy
def test_from_documents_to_scores_in_two_directions(tmp_path, encoder_folder):
    origins = write_site(tmp_path, languages=("de", "aym"))
    (tmp_path / "en/untranslated.md").write_text("Only here.")
    (tmp_path / "en/logo.png").write_bytes(b"\x89PNG")
    site = {"shards": 2, "languages": {"source": "en", "target": "de"}}
    site["align"] = {"encoder": str(encoder_folder)}
    other = SITE | {"align": True, "languages": {"source": "en", "target": "aym"}}
    changes = {"languages": {"target": ["de", "aym"]}, "data": {"train": {"other": other}}}
    made, store = run_in_process(configure(tmp_path, site, **changes))

    stages = Counter(job.stage for job in made.jobs.values())
    assert (stages["fetch_encoder"], stages["align"], stages["gather"]) == (1, 3, 2)
    warnings = " ".join(made.jobs[made.publish].given(Publish).warnings)
    assert "LaBSE, lacks aym" in warnings and "1 in all: en/untranslated.md" in warnings
    with store.aligned("site.en-de").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 80 and store.aligned("other.en-aym").exists()
    for row in rows:
        assert (row["de"], row["document"]) == (row["en"][:-1] + " ja.", origins[row["en"]])
    assert "page7.html" in (store.model("baseline") / "README.md").read_text()
    assert "no_counterpart" in store.report.read_text()

    (cleaned,) = (j for j in made.jobs.values() if (j.stage, j.name) == ("clean", "site.en-de"))
    parts = [StoredCorpus(store.result("clean", cleaned.key)).column(0)]
    parts += [
        store.text_of_set(f"{n}.en-de", "source").read_text().splitlines() for n in ("dev", "test")
    ]
    train, dev, test = ({origins[line] for line in part} for part in parts)
    assert (len(train), len(dev), len(test), len(train | dev | test)) == (6, 1, 1, 8)


def test_a_threshold_aligns_nothing_again_and_an_edit_only_its_shard(tmp_path):
    write_site(tmp_path)
    before = dag_of(configure(tmp_path, {"shards": 3})).plan
    stricter = dag_of(configure(tmp_path, {"shards": 3, "align": {"min_score": 0.9}})).plan
    assert (new_jobs(before, stricter)["align"], new_jobs(before, stricter)["gather"]) == (0, 1)
    (tmp_path / "en/part0/page0.md").write_text("Edited.")
    assert new_jobs(before, dag_of(configure(tmp_path, {"shards": 3})).plan)["align"] == 1


def test_without_a_download_auto_falls_back_and_says_so(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    write_site(tmp_path, documents=1, sentences=40)
    stages = "fetch_encoder", "align", "gather", "split"
    done, said = run_only(configure(tmp_path, {"align": {"encoder": "auto"}}), *stages)
    assert done and "without an encoder" in said and "no network" in said
    assert "Kept 40 of 40" in said and "too few documents" in said
    done, said = run_only(configure(tmp_path, {"align": {"encoder": "hf:a/b"}}), "fetch_encoder")
    assert not done and "Cannot fetch a/b" in said


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ({"source": "en/part0", "target": "de/part1"}, "no document has a counterpart"),
        ({"source": "twice"}, "a.html and twice/a.md have the same name"),
        ({"source": "pictures"}, "pictures has no document"),
        ({"source": "nowhere/*.md"}, "there is no file"),
        ({"source": ["en/part0", "en/part1"]}, "2 entries in `source` and 1"),
        ({"source": "void"}, "void has no files"),
        ({"target": "en"}, "give a glob for each"),
        ({"source": "twice/a.md"}, "is a single file, and the other is not"),
        ({"source": "pictures/a.png", "target": "twice/a.md"}, "a.png is in no format"),
        ({"align": False}, "en is a folder.*`align: true`"),
        ({"rows": "1-5"}, "`rows` has no effect on documents"),
        ({"align": {"encoder": "en"}}, "modules.json"),
    ],
)
def test_documents_that_cannot_be_paired(tmp_path, site, message):
    write_site(tmp_path, documents=2)
    (tmp_path / "void").mkdir()
    for name in ("twice/a.md", "twice/a.html", "pictures/a.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("Text.")
    with pytest.raises(UserError, match=message):
        dag_of(configure(tmp_path, site))


def write_documents(folder, documents):
    for name, sentences in documents.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("\n\n".join(sentences), "utf-8")


def test_names_pair_in_either_normal_form_and_other_formats_are_counted(tmp_path):
    write_documents(tmp_path, {"en/über.md": ENGLISH, "de/u\u0308ber.md": GERMAN, "en/a.pdf": []})
    made = dag_of(configure(tmp_path, {"target": "de"})).plan
    (warning,) = made.jobs[made.publish].given(Publish).warnings
    assert "cannot align are left out, 1 in all: en/a.pdf" in warning


def test_swapped_folders_stop_the_run_and_an_untranslated_page_is_named(tmp_path):
    write_documents(tmp_path, {"en/a.md": ENGLISH, "de/a.md": GERMAN})
    done, said = run_only(configure(tmp_path, {"source": "de", "target": "en"}), "align")
    assert not done and "Source and target are swapped" in said
    write_documents(tmp_path, {"en/b.md": ENGLISH, "de/b.md": ENGLISH})
    done, said = run_only(configure(tmp_path, {"target": "de"}), "align")
    assert done and "de/b.md is given as de, but seems to be in en" in said


def test_an_untranslated_page_is_named_even_if_its_language_cannot_be_identified():
    def warnings(target):
        pages = [["Zoom", "Contrast", "GNOME"], target]
        return check_languages(["en/a.md", "de/a.md"], pages, Direction("en", "de")).warnings

    assert "de/a.md seems untranslated" in warnings(["Zoom", "Contrast", "GNOME"])[0]
    assert not warnings(["Zoom", "Kontrast", "GNOME"]) and not warnings([])


def test_every_format_of_documents_is_paired():
    assert {f".{suffix}" for suffix in DOCUMENT_SUFFIXES} == set(FORMATS)


@pytest.mark.parametrize("seed", range(5))
def test_held_out_documents_are_whole_beside_a_corpus_of_lines(tmp_path, seed):
    rng = Random(seed)
    names = [f"doc{n}" for n in range(12) for _ in range(rng.randint(1, 15))]
    aligned = store_rows(tmp_path / "a", [(f"{name} {i}", "t") for i, name in enumerate(names)])
    store_rows(aligned / DOCUMENTS, [(name,) for name in names], ["document"])
    lines = store_rows(tmp_path / "b", [(f"line{n} 0", "t") for n in range(12)])
    sizes, sets = Counter([*names, *(f"line{n}" for n in range(12))]), []
    for part, test in (("dev", None), ("test", 8)):
        given = {"corpora": [aligned, lines], "part": part, "dev": 8, "test": test, "seed": seed}
        sources = StoredCorpus(run_stage("split", tmp_path / part, **given).output).column(0)
        sets.append(Counter(source.split()[0] for source in sources))
        assert sets[-1].total() >= 8 and sets[-1].items() <= sizes.items()
    assert not sets[0].keys() & sets[1].keys()


def test_similarity_drops_misaligned_pairs_in_any_number_of_shards(tmp_path, encoder_folder):
    rng = Random(0)
    sound = [(text, text[:-1] + "!") for text in (sentence(rng) for _ in range(80))]
    rows = [*sound, *((sentence(rng), sentence(rng)) for _ in range(20))]
    corpus = store_rows(tmp_path / "corpus", rng.sample(rows, len(rows)))
    (tmp_path / "fetched").mkdir()
    (tmp_path / "fetched/model").symlink_to(encoder_folder)
    for count in (1, 3):
        given = {"corpus": corpus, "encoder": tmp_path / "fetched", "shards": count}
        shards = [tmp_path / f"{i}of{count}" for i in range(count)]
        for i, folder in enumerate(shards):
            run_stage("similarity", folder, shard=i, **given)
        given = {"corpus": corpus, "scores": shards, "min_score": None}
        job = run_stage("threshold", tmp_path / f"kept{count}", **given)
        assert set(StoredCorpus(job.output)) == set(sound)


@pytest.mark.parametrize(
    ("name", "limit", "scoring", "filtering"),
    [
        ("similarity", "min_score", "similarity", "threshold"),
        ("dual_cross_entropy", "max_score", "cross_entropy", "rescore"),
    ],
)
def test_changing_a_threshold_scores_nothing_again(name, limit, scoring, filtering):
    shards = {"data": {"train": {"a": {"shards": 3}}}}
    before, after = (plan(a=shards | {"cleaning": {name: {limit: x}}}) for x in (None, 0.7))
    assert new_jobs(plan(a=shards), before)[scoring] == 3
    made = new_jobs(before, after)
    assert (made[scoring], made[filtering], made["subwords"], made["train"]) == (0, 1, 0, 1)


def test_similarity_passes_over_a_language_that_labse_lacks(tmp_path):
    write_site(tmp_path, languages=("de", "aym"))
    changes = {"languages": {"target": ["de", "aym"]}, "cleaning": {"similarity": True}}
    made = dag_of(configure(tmp_path, **changes)).plan
    assert [job.name for job in made.jobs.values() if job.stage == "threshold"] == ["site.en-de"]
    (warning,) = made.jobs[made.publish].given(Publish).warnings
    assert "site.en-aym is not filtered by similarity" in warning


@pytest.mark.parametrize(
    ("limit", "key"), [("auto", "91a8e6b058c6105e"), (0.8, "7cc0b4ddf2628fd5")]
)
def test_dual_cross_entropy_keeps_the_keys_from_before_its_scoring_was_a_job(tmp_path, limit, key):
    cleaning = {"dual_cross_entropy": {"max_score": limit}}
    jobs = plan(of_the_first_release(tmp_path), a={"cleaning": cleaning}).jobs.values()
    assert [job.key for job in jobs if job.stage == "rescore"] == [key]


def test_a_first_release_filtering_stays_valid_once_its_pairs_are_scored_anew(tmp_path):
    made, store = plan(a={"cleaning": {"dual_cross_entropy": True}}), Store(tmp_path)
    for job in made.jobs.values():
        (result := store.result(job.stage, job.key)).mkdir(parents=True)
        Receipt(job.name, {}, digest="new" if job.stage == "cross_entropy" else None).write(result)
    (filtering,) = (job for job in made.jobs.values() if job.stage == "rescore")
    assert Survey(made, store, made.jobs[made.publish]).problem(filtering) is None
