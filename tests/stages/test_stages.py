import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from nmt.corpus.files import InputFile, sha256_of
from nmt.corpus.stored import StoredCorpus
from nmt.data.binarized import read_binarized, read_weights
from nmt.data.pairs import BinarizedCorpus
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.models.weights import load_weights, save_weights
from nmt.parallel import parallel_map
from nmt.plan.jobs import Job
from nmt.plan.store import Store
from nmt.settings.backtranslation import Noise
from nmt.settings.decoding import Decoding, Scoring
from nmt.settings.validation import Averaging
from nmt.stages.__main__ import run_job
from nmt.storage import read_json
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import BLANK
from nmt.tracking.journal import Journal
from nmt.training.outcome import Trained
from tests.corpus.samples import pairs
from tests.toy import (
    EN_DE,
    LEARNS,
    held_out,
    learn_vocabulary,
    notices,
    recorded,
    run_stage,
    store_rows,
)
from tests.training.runs import run

GREEDY = Decoding(method="greedy")


def read(folder, file, source, target, shape, **how):
    given = {"source": source, "target": target, "shape": shape, "how": how, "keep_codes": False}
    return run_stage("read", folder, parts=[[file]], **given)


def clean(folder, corpus, exclude, cleaning=False):
    given = {"exclude": exclude, "languages": EN_DE, "cleaning": cleaning}
    return run_stage("clean", folder, corpus=corpus, **given)


def split(folder, corpus, part, dev, test, seed):
    return run_stage("split", folder, corpora=[corpus], part=part, dev=dev, test=test, seed=seed)


def backtranslate(folder, selection, mono, shard, shards, decoding=GREEDY, **sample):
    given = {"selection": {"result": selection.output}, "monolingual": [mono], "seed": 1, **sample}
    return run_stage(
        "backtranslate", folder, shard=shard, shards=shards, decoding=decoding, **given
    )


def input_file(path, text):
    path.write_text(text)
    return InputFile(path=path, origin=path.name, sha256=sha256_of(path))


@pytest.mark.parametrize("text", ["", "\n \n"])
def test_an_empty_file_is_refused(tmp_path, text):
    with pytest.raises(UserError, match=r"x\.de is empty"):
        read(tmp_path / "job", input_file(tmp_path / "x.de", text), None, "de", "lines")


def test_a_file_that_changes_during_a_run_is_not_stored_under_its_old_key(tmp_path):
    file = input_file(tmp_path / "x.en", "old")
    file.path.write_text("new")
    with pytest.raises(UserError, match="changed after the run started"):
        read(tmp_path / "job", file, "en", None, "lines")


def test_downloads_are_checked(tmp_path):
    file = input_file(tmp_path / "größer 1.txt", "text")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/{file.origin}"
    run_stage("download", tmp_path / "good", url=url, sha256=file.sha256)
    assert (tmp_path / "good/file").read_text() == "text"
    with pytest.raises(UserError, match=f"has the SHA-256 {file.sha256}"):
        run_stage("download", tmp_path / "other", url=url, sha256="0" * 64)
    with pytest.raises(UserError, match=r"Cannot download .*404"):
        run_stage("download", tmp_path / "missing", url=url + "x", sha256=file.sha256)
    server.shutdown()


def test_held_out_text_is_removed_and_counted(tmp_path):
    sides = ("source", "target", "target")
    dev = store_rows(
        tmp_path / "dev", [("A dog.", "Ein Hund.", "Ein Köter."), ("?", "कल", "")], sides
    )
    kept = [("A cat.", "Eine Katze."), ("Ein Hund.", "A dog."), ("!", "काल")]
    removed = [("a  DOG", "other"), ("other", "ein köter!"), ("?", "x"), ("", "x")]
    job = clean(tmp_path / "pairs", store_rows(tmp_path / "raw", removed + kept), [dev])
    assert list(StoredCorpus(job.output)) == kept
    assert recorded(job.journal) == {"lines": 7, "kept": 3, "excluded": 3, "empty": 1}
    assert "WARNING: cleaning dropped most of this corpus" in notices(job.journal)
    assert "  2: 'other' → 'ein köter!'" in recorded(job.journal, "artifacts")["dropped.txt"]

    mono = store_rows(tmp_path / "mono", [("Ein Hund",), ("A dog.",)], ["target"])
    clean(tmp_path / "lines", mono, [dev])
    assert list(StoredCorpus(tmp_path / "lines")) == [("A dog.",)]
    with pytest.raises(UserError, match="Cleaning dropped every line"):
        clean(tmp_path / "nothing", mono, [mono])


def test_overlap_is_reported_with_the_score(tmp_path):
    test = store_rows(tmp_path / "test", [("a", "x"), ("b", "y"), ("c", "z"), ("d", "w")])
    train = store_rows(tmp_path / "train", [("A.", "x"), ("a", "other"), ("e", "v")])
    test_set, corpus = ({"folder": folder, "stored": EN_DE} for folder in (test, train))
    overlap = run_stage("overlap", tmp_path / "overlap", test_set=test_set, corpora=[corpus]).output
    (tmp_path / "translation.txt").write_text("x\ny\nz\nw\n")
    given = {"translation": tmp_path, "test_set": held_out(test), "overlap": overlap}
    run_stage("score", tmp_path / "score", scoring=Scoring(), **given)
    found = read_json(tmp_path / "score/scores.json", 1)["scores"][-1]
    assert (found["metric"], found["score"]) == ("overlap", 25)
    assert "1 of 4 lines" in found["signature"] and "data.exclude" in found["signature"]


def test_a_sentence_that_another_direction_holds_out_is_excluded_by_its_language(tmp_path):
    dev = store_rows(tmp_path / "dev", [("A dog.", "Ein Hund."), ("Gift", "Geschenk")])
    rows = [("ein Hund", "Un chien."), ("Gift", "Poison"), ("Eine Katze.", "Ein Hund.")]
    corpus = {"folder": store_rows(tmp_path / "de-fr", rows), "stored": Direction("de", "fr")}
    others = [{"folder": dev, "stored": EN_DE}]
    job = run_stage("exclude", tmp_path / "job", corpus=corpus, held_out=others)
    assert list(StoredCorpus(job.output)) == rows[1:]


@pytest.mark.parametrize(("temperature", "winner"), [(1, "▁large"), (100, "▁small")])
def test_a_vocabulary_is_learnt_from_a_sample_balanced_by_temperature(
    tmp_path, temperature, winner
):
    large = store_rows(tmp_path / "large", [("large", "x")] * 100)
    small = store_rows(tmp_path / "small", [("small small", "small")] * 2)
    job = run_stage(
        "subwords",
        tmp_path / "job",
        corpora=[[large], [small]],
        languages={"source": "en", "target": ["de", "fr"]},
        tokenization={},
        subwords={"method": "word"},
        multilingual={"temperature": temperature},
    )
    table = TextPipeline.load(job.output).source.vocabulary
    assert table.tokens[table.reserved] == winner and list(table.language_tags) == ["de", "fr"]


def test_a_vocabulary_too_large_for_its_corpus_shrinks_and_says_so(tmp_path):
    corpus = store_rows(tmp_path / "corpus", [("ab", "abc")])
    job = learn_vocabulary(tmp_path / "job", corpus, size=8000)
    assert "too small for 8,000 subwords" in notices(job.journal)
    assert len(TextPipeline.load(job.output).source.encode("abc")) == 1


def test_weights_follow_their_pairs_through_cleaning_and_shards(prepared, tmp_path):
    rows = [f"The dog {i}.,Der Hund {i}.,{i / 2}" for i in range(9)]
    rows[2:2] = [
        "Left as it was.,Left as it was.,7",
        "No translation.,,8",
        rows[0].replace(",0.0", ",9"),
    ]
    file = input_file(tmp_path / "x.csv", "\n".join(["en,de,w", *rows]))
    read(tmp_path / "read", file, "en", "de", "pairs", columns={"weight": "w"})
    clean(tmp_path / "clean", tmp_path / "read", [], cleaning=True)
    codec, found = TextPipeline.load(prepared.text).target, {}
    for shard in range(4):
        tokenized, ids = tmp_path / f"tokenized{shard}", tmp_path / f"ids{shard}"
        how = {"languages": EN_DE, "tokenization": {}, "shard": shard, "shards": 4}
        run_stage("tokenize", tokenized, corpus=tmp_path / "clean", **how)
        run_stage("binarize", ids, corpus=tokenized, text=prepared.text)
        corpus = BinarizedCorpus(*read_binarized(ids), weight=2, weights=read_weights(ids))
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
        split(folder, corpus, folder.name, None, 10, seed=1)
    clean(tmp_path / "train", corpus, sets)
    dev, test, train = (
        {row[0][:-1] for row in StoredCorpus(tmp_path / name)} for name in ("dev", "test", "train")
    )
    assert (len(dev), len(test), len(train), len(dev | test | train)) == (30, 10, 160, 200)
    source, *references = next(iter(StoredCorpus(sets[0])))
    assert references == [f"Ziel {source[:-1]} {n}" for n in (0, 1)]

    split(tmp_path / "other", corpus, "dev", None, None, seed=2)
    assert {row[0][:-1] for row in StoredCorpus(tmp_path / "other")} != dev
    with pytest.raises(UserError, match="200 distinct sources, too few to hold out 150"):
        split(tmp_path / "much", corpus, "dev", 150, None, seed=1)


def test_dual_cross_entropy_drops_misaligned_pairs(prepared, selection, tmp_path):
    back = prepared.spec(tmp_path / "back", "model", direction=EN_DE.opposite, **LEARNS)
    run(back)
    sound = list(StoredCorpus(prepared.train))[:100]
    misaligned = [(source, sound[i - 1][1]) for i, (source, _) in enumerate(sound)]
    given = {"corpus": store_rows(tmp_path / "corpus", sound + misaligned), "dev": prepared.dev}
    judges = {"forward": {"result": selection.output}, "backward": {"result": tmp_path / "back"}}
    scores = [
        run_stage("cross_entropy", tmp_path / str(i), shard=i, shards=2, **given, **judges).output
        for i in range(2)
    ]
    job = run_stage("rescore", tmp_path / "job", scores=scores, max_score=None, **given, **judges)
    kept = set(StoredCorpus(job.output))
    assert len(kept & set(sound)) > 85 and len(kept & set(misaligned)) < 10


def test_parallel_map_keeps_the_order():
    assert list(parallel_map(str, range(32_000), processes=2)) == list(map(str, range(32_000)))


@pytest.fixture(scope="module")
def selection(prepared, model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("selection")
    run_stage("average", folder / "average", trained=model_folder, averaging=Averaging())
    given = {"candidates": folder / "average", "dev": [held_out(prepared.dev)], "trained": EN_DE}
    how = {"decoding": GREEDY, "scoring": Scoring(), "metric": "chrf"}
    return run_stage("select", folder / "select", **given, **how)


def test_each_average_is_of_its_own_checkpoints(model_folder, tmp_path):
    steps = {"last": [4, 3, 2], "best": [1, 3, 4]}
    trained = Trained(shutil.copytree(model_folder, tmp_path / "trained"), steps)
    trained.save()
    weights = load_weights(model_folder / "model.safetensors")
    for step in (1, 2, 3, 4):
        save_weights({name: 0 * w + step for name, w in weights.items()}, trained.weights(step))
    run_stage("average", tmp_path / "job", trained=trained.folder, averaging={"last": 2, "best": 2})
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
        folder = tmp_path / f"shard{shard}"
        job = backtranslate(folder, selection, mono, shard, 3, ratio=ratio, parallel=real)
        pairs += StoredCorpus(job.output)
    assert len(pairs) == len({target for _, target in pairs} & set(lines)) == size
    assert all(source and source not in lines for source, _ in pairs)


def test_samples_do_not_depend_on_the_number_of_shards(selection, tmp_path):
    mono = store_rows(tmp_path / "mono", [("A dog sees the cat.",)] * 6, ["target"])
    how = Decoding(method="sampling", temperature=2)

    def translated(shards, ratio=None):
        for shard in range(shards):
            folder, sample = tmp_path / f"{shard}of{shards}", {"ratio": ratio, "parallel": [mono]}
            job = backtranslate(folder, selection, mono, shard, shards, how, **sample)
            yield from StoredCorpus(job.output)

    whole = list(translated(1))
    assert whole == list(translated(4))
    assert len(set(whole)) > 1
    with pytest.raises(UserError, match="asks for 0 monolingual lines"):
        list(translated(2, ratio=0.1))


@pytest.mark.parametrize("direction", [EN_DE, EN_DE.opposite])
def test_noise_falls_on_the_synthetic_side_alone(prepared, tmp_path, direction):
    shard = store_rows(tmp_path / "shard", [("one two three four", "real text")] * 20 + [("", "x")])
    given = {"shards": [shard], "text": prepared.text, "direction": direction, "stored": EN_DE}
    run_stage("synthesize", tmp_path / "job", noise=Noise(blank=0.5), seed=1, **given)
    synthetic, real = read_binarized(tmp_path / "job")[:: 1 if direction == EN_DE else -1]
    codec = TextPipeline.load(prepared.text).target
    assert [codec.decode(real[i]) for i in range(len(real))] == ["real text"] * 20
    assert BLANK in synthetic.ids


def test_a_job_that_overlaps_its_old_self_is_done_once(tmp_path):
    file = input_file(tmp_path / "x.en", "line\n" * 50_000).model_dump(mode="json")
    arguments = {"parts": [[file]], "source": "en", "target": None, "shape": "lines"}
    arguments |= {"how": {}, "keep_codes": False}
    job, store = Job("read", "key", "x", arguments, [], []), Store(tmp_path)
    attempts = [threading.Thread(target=run_job, args=(job, store, 1, False)) for _ in range(3)]
    for attempt in attempts:
        attempt.start()
    for attempt in attempts:
        attempt.join()
    assert [r["kind"] for r in Journal(store.journal("key")).read()] == ["start", "metrics", "end"]
    assert len(StoredCorpus(store.result("read", "key"))) == 50_000


def test_no_break_spaces_reach_a_models_ids_and_come_back(tmp_path):
    rows = pairs(Path(__file__).parents[1] / "corpus/cases/no-break.en-fr.tsv", target="fr")
    direction = Direction("en", "fr")
    how = {"languages": direction, "tokenization": {}, "shard": 0, "shards": 1}
    run_stage("tokenize", tmp_path / "words", corpus=store_rows(tmp_path / "raw", rows), **how)
    learn_vocabulary(tmp_path / "text", tmp_path / "words", direction, size=310)
    codec = TextPipeline.load(tmp_path / "text").target
    for _, french in rows:
        assert "\u202f" in french and codec.decode(codec.encode(french)) == french
