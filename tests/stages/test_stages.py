import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from nmt.corpus.files import InputFile, sha256_of
from nmt.corpus.stored import StoredCorpus
from nmt.data.binarized import read_binarized, read_weights
from nmt.data.pairs import Corpus
from nmt.errors import UserError
from nmt.models.weights import load_weights, save_weights
from nmt.parallel import parallel_map
from nmt.plan.jobs import STAGE_VERSIONS, Job
from nmt.plan.store import Store
from nmt.settings.backtranslation import Noise
from nmt.settings.cleaning import Cleaning
from nmt.settings.corpora import Reading
from nmt.settings.data import Languages
from nmt.settings.decoding import Decoding, Scoring
from nmt.settings.text import Subwords, Tokenization
from nmt.settings.watching import Averaging
from nmt.stages import (
    average,
    backtranslate,
    binarize,
    clean,
    download,
    overlap,
    read,
    rescore,
    score,
    select,
    split,
    subwords,
    synthesize,
    tokenize,
)
from nmt.stages.__main__ import run_job
from nmt.storage import read_json
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import BLANK
from nmt.tracking.journal import Journal
from nmt.training.outcome import Trained
from tests.toy import LEARNS, context, notices, recorded, store_rows
from tests.training.runs import run

GREEDY = Decoding(method="greedy")
UNFILTERED = Languages(source="en", target="de"), Cleaning.model_validate(False)


def input_file(path, text):
    path.write_text(text)
    return InputFile(path=path, origin=path.name, sha256=sha256_of(path))


@pytest.mark.parametrize("text", ["", "\n \n"])
def test_an_empty_file_is_refused(tmp_path, text):
    with pytest.raises(UserError, match=r"x\.de is empty"):
        read.run(
            context(tmp_path / "job"), [[input_file(tmp_path / "x.de", text)]], None, "de", "lines"
        )


def test_a_file_that_changes_during_a_run_is_not_stored_under_its_old_key(tmp_path):
    file = input_file(tmp_path / "x.en", "old")
    file.path.write_text("new")
    with pytest.raises(UserError, match="changed after the run started"):
        read.run(context(tmp_path / "job"), [[file]], "en", None, "lines")


def test_downloads_are_checked(tmp_path):
    file = input_file(tmp_path / "größer 1.txt", "text")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/{file.origin}"
    download.run(context(tmp_path / "good"), url, file.sha256)
    assert (tmp_path / "good/file").read_text() == "text"
    with pytest.raises(UserError, match=f"has the SHA-256 {file.sha256}"):
        download.run(context(tmp_path / "other"), url, "0" * 64)
    with pytest.raises(UserError, match=r"Cannot download .*404"):
        download.run(context(tmp_path / "missing"), url + "x", file.sha256)
    server.shutdown()


def test_held_out_text_is_removed_and_counted(tmp_path):
    sides = ("source", "target", "target")
    dev = store_rows(
        tmp_path / "dev", [("A dog.", "Ein Hund.", "Ein Köter."), ("?", "कल", "")], sides
    )
    kept = [("A cat.", "Eine Katze."), ("Ein Hund.", "A dog."), ("!", "काल")]
    removed = [("a  DOG", "other"), ("other", "ein köter!"), ("?", "x"), ("", "x")]
    job = context(tmp_path / "pairs")
    clean.run(job, store_rows(tmp_path / "raw", removed + kept), [dev], *UNFILTERED)
    assert list(StoredCorpus(job.output)) == kept
    assert recorded(job.journal) == {"lines": 7, "kept": 3, "excluded": 3, "empty": 1}
    assert "WARNING: cleaning dropped most of this corpus" in notices(job.journal)
    assert "  2: 'other' → 'ein köter!'" in recorded(job.journal, "artifacts")["dropped.txt"]

    mono = store_rows(tmp_path / "mono", [("Ein Hund",), ("A dog.",)], ["target"])
    clean.run(context(tmp_path / "lines"), mono, [dev], *UNFILTERED)
    assert list(StoredCorpus(tmp_path / "lines")) == [("A dog.",)]
    with pytest.raises(UserError, match="No line is left"):
        clean.run(context(tmp_path / "nothing"), mono, [mono], *UNFILTERED)


def test_overlap_is_reported_with_the_score(tmp_path):
    test = store_rows(tmp_path / "test", [("a", "x"), ("b", "y"), ("c", "z"), ("d", "w")])
    train = store_rows(tmp_path / "train", [("A.", "x"), ("a", "other"), ("e", "v")])
    overlap.run(context(tmp_path / "overlap"), test, [train])
    (tmp_path / "translation.txt").write_text("x\ny\nz\nw\n")
    score.run(
        context(tmp_path / "score"), tmp_path, test, False, "de", Scoring(), tmp_path / "overlap"
    )
    found = read_json(tmp_path / "score/scores.json", 1)["scores"][-1]
    assert (found["metric"], found["score"]) == ("overlap", 25)
    assert "1 of 4 lines" in found["signature"] and "data.exclude" in found["signature"]


def test_a_vocabulary_too_large_for_its_corpus_shrinks_and_says_so(tmp_path):
    job, corpus = context(tmp_path / "job"), store_rows(tmp_path / "corpus", [("ab", "abc")])
    subwords.run(
        job, [corpus], Languages(source="a", target="b"), Tokenization(), Subwords(size=8000)
    )
    assert "too small for 8,000 subwords" in notices(job.journal)
    assert len(TextPipeline.load(job.output).source.encode("abc")) == 1


def test_weights_follow_their_pairs_through_cleaning_and_shards(prepared, tmp_path):
    rows = [f"The dog {i}.,Der Hund {i}.,{i / 2}" for i in range(9)]
    rows[2:2] = ["Same.,Same.,7", "No translation.,,8", rows[0].replace(",0.0", ",9")]
    file = input_file(tmp_path / "x.csv", "\n".join(["en,de,w", *rows]))
    how, languages = Reading(columns={"weight": "w"}), UNFILTERED[0]
    read.run(context(tmp_path / "read"), [[file]], "en", "de", "pairs", how)
    clean.run(context(tmp_path / "clean"), tmp_path / "read", [], languages, Cleaning())
    codec, found = TextPipeline.load(prepared.text).target, {}
    for shard in range(4):
        tokenized, ids = tmp_path / f"tokenized{shard}", tmp_path / f"ids{shard}"
        tokenize.run(context(tokenized), tmp_path / "clean", languages, Tokenization(), shard, 4)
        binarize.run(context(ids), tokenized, prepared.text)
        corpus = Corpus(*read_binarized(ids), weight=2, weights=read_weights(ids))
        examples = map(corpus.example, range(len(corpus.source)))
        found |= {codec.decode(e.target.tolist()): e.weight for e in examples}
    assert found == {f"Der Hund {i}.": i for i in range(9)}


def test_a_split_has_no_source_on_both_sides(tmp_path):
    rows = [
        (f"{word} {i}{end}", f"Ziel {word} {i} {n}")
        for i in range(100)
        for word in "ab"
        for n, end in enumerate("..!")
    ]
    corpus, sets = store_rows(tmp_path / "all", rows), [tmp_path / "dev", tmp_path / "test"]
    for folder in sets:
        split.run(context(folder), [corpus], folder.name, None, 10, seed=1)
    clean.run(context(tmp_path / "train"), corpus, sets, *UNFILTERED)
    dev, test, train = (
        {row[0][:-1] for row in StoredCorpus(tmp_path / name)} for name in ("dev", "test", "train")
    )
    assert (len(dev), len(test), len(train), len(dev | test | train)) == (30, 10, 160, 200)
    source, *references = next(iter(StoredCorpus(sets[0])))
    assert references == [f"Ziel {source[:-1]} {n}" for n in (0, 1)]

    split.run(context(tmp_path / "other"), [corpus], "dev", None, None, seed=2)
    assert {row[0][:-1] for row in StoredCorpus(tmp_path / "other")} != dev
    with pytest.raises(UserError, match="200 distinct sources, too few to hold out 150"):
        split.run(context(tmp_path / "much"), [corpus], "dev", 150, None, seed=1)


def test_dual_cross_entropy_drops_misaligned_pairs(prepared, selection, tmp_path):
    back = prepared.spec(tmp_path / "back", "model", reverse=True, **LEARNS)
    run(back)
    sound = list(StoredCorpus(prepared.train))[:100]
    misaligned = [(source, sound[i - 1][1]) for i, (source, _) in enumerate(sound)]
    corpus, job = store_rows(tmp_path / "corpus", sound + misaligned), context(tmp_path / "job")
    rescore.run(job, corpus, prepared.dev, selection.output, tmp_path / "back", None, "cpu")
    kept = set(StoredCorpus(job.output))
    assert len(kept & set(sound)) > 85 and len(kept & set(misaligned)) < 10


def test_parallel_map_keeps_the_order():
    assert list(parallel_map(str, range(32_000), processes=2)) == list(map(str, range(32_000)))


@pytest.fixture(scope="module")
def selection(prepared, model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("selection")
    average.run(context(folder / "average"), model_folder, Averaging())
    job = context(folder / "select")
    select.run(job, folder / "average", prepared.dev, False, GREEDY, Scoring(), "chrf", "cpu")
    return job


def test_each_average_is_of_its_own_checkpoints(model_folder, tmp_path):
    steps = {"last": [4, 3, 2], "best": [1, 3, 4]}
    trained = Trained(shutil.copytree(model_folder, tmp_path / "trained"), steps)
    trained.save()
    weights = load_weights(model_folder / "model.safetensors")
    for step in (1, 2, 3, 4):
        save_weights({name: 0 * w + step for name, w in weights.items()}, trained.weights(step))
    average.run(context(tmp_path / "job"), trained.folder, Averaging(last=2, best=2))
    for name, mean in {"last": 4, "best": 1, "average_last": 3.5, "average_best": 2}.items():
        averaged = load_weights(tmp_path / "job" / name / "model.safetensors")
        assert all((tensor == mean).all() for tensor in averaged.values())


def test_the_best_candidate_on_dev_is_selected(selection):
    rows = read_json(selection.output / "scores.json", 1)["scores"]
    chrf = {row["checkpoint"]: row["score"] for row in rows if row["metric"] == "chrf"}
    assert list(chrf) == ["last", "best", "average_last", "average_best", "best_chrf", "best_loss"]
    assert len(set(chrf.values())) > 1
    winner = recorded(selection.journal, "params")["selected_checkpoint"]
    assert chrf[winner] == max(chrf.values())
    candidate = selection.output.parent / "average" / winner / "model.safetensors"
    assert sha256_of(selection.output / "model/model.safetensors") == sha256_of(candidate)


@pytest.mark.parametrize(("ratio", "size"), [(None, 40), (0.29, 29), (5.0, 40)])
def test_shards_share_out_a_sample_of_the_text(prepared, selection, tmp_path, ratio, size):
    lines = (prepared.folder / "mono.en").read_text().splitlines()
    mono = store_rows(tmp_path / "mono", zip(lines), ["target"])
    real = [store_rows(tmp_path / "real", [("a", "b")] * 100)]
    pairs = []
    for shard in range(3):
        job = context(tmp_path / f"shard{shard}")
        backtranslate.run(job, selection.output, [mono], ratio, real, shard, 3, GREEDY, 1, "cpu")
        pairs += StoredCorpus(job.output)
    assert len(pairs) == len({target for _, target in pairs} & set(lines)) == size
    assert all(source and source not in lines for source, _ in pairs)


def test_samples_do_not_depend_on_the_number_of_shards(selection, tmp_path):
    mono = store_rows(tmp_path / "mono", [("A dog sees the cat.",)] * 6, ["target"])
    how = Decoding(method="sampling", temperature=2), 1, "cpu"

    def translated(shards, ratio=None):
        for shard in range(shards):
            job = context(tmp_path / f"{shard}of{shards}")
            backtranslate.run(job, selection.output, [mono], ratio, [mono], shard, shards, *how)
            yield from StoredCorpus(job.output)

    whole = list(translated(1))
    assert whole == list(translated(4))
    assert len(set(whole)) > 1
    with pytest.raises(UserError, match="asks for 0 lines"):
        list(translated(2, ratio=0.1))


@pytest.mark.parametrize("reverse", [False, True])
def test_noise_falls_on_the_synthetic_side_alone(prepared, tmp_path, reverse):
    shard = store_rows(tmp_path / "shard", [("one two three four", "real text")] * 20 + [("", "x")])
    synthesize.run(context(tmp_path / "job"), [shard], prepared.text, reverse, Noise(blank=0.5), 1)
    synthetic, real = read_binarized(tmp_path / "job")[:: -1 if reverse else 1]
    codec = TextPipeline.load(prepared.text).target
    assert [codec.decode(real[i]) for i in range(len(real))] == ["real text"] * 20
    assert BLANK in synthetic.ids


def test_a_job_that_overlaps_its_old_self_is_done_once(tmp_path):
    file = input_file(tmp_path / "x.en", "line\n" * 50_000).model_dump(mode="json")
    arguments = {"parts": [[file]], "source": "en", "target": None, "shape": "lines"}
    job, store = Job("read", "key", "x", arguments, [], []), Store(tmp_path)
    attempts = [threading.Thread(target=run_job, args=(job, store, 1, False)) for _ in range(3)]
    for attempt in attempts:
        attempt.start()
    for attempt in attempts:
        attempt.join()
    assert [r["kind"] for r in Journal(store.journal("key")).read()] == ["start", "metrics", "end"]
    assert len(StoredCorpus(store.result("read", "key"))) == 50_000


def test_a_stage_that_makes_something_else_has_a_new_version(prepared, tmp_path):
    """If this fails by design, raise the stage's version and record its new result here."""

    def digest(path):
        return hashlib.sha256(path.read_bytes()).hexdigest()[:8]

    curves = run(prepared.spec(tmp_path)).curves
    made = {
        "tokenize": digest(prepared.tokenized / "target.txt"),
        "subwords": digest(prepared.text / "text.json"),
        "binarize": digest(prepared.binarized / "target.ids"),
        "train": curves["validation/loss", 12],
    }
    assert {stage: (STAGE_VERSIONS[stage], result) for stage, result in made.items()} == {
        "tokenize": (2, "c5556037"),
        "subwords": (3, "4388b41a"),
        "binarize": (1, "ae7c5ea8"),
        "train": (3, pytest.approx(6.5442, abs=1e-3)),
    }
