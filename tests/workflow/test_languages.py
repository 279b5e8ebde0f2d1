"""One experiment from English into German and into German written in Cyrillic, trained for real."""

import os
import re
from contextlib import suppress

import pytest
import sacrebleu
import torch
import yaml

from nmt import Translator, UserError, read_results
from nmt.corpus.toy import write_toy_corpus
from nmt.plan.arguments.training import Train
from nmt.serving import _load_pyfunc
from nmt.text.pipeline import TextPipeline
from nmt.tracking.journal import Journal
from nmt.tracking.views import views
from nmt.training.checkpointing.saving import Paused, StopRequests
from nmt.training.distributed.workers import Workers
from nmt.training.run import train
from nmt.training.spec import TrainingSpec
from tests.browser import browsing
from tests.in_process import run_in_process
from tests.toy import CYRILLIC, notices, recorded
from tests.training.runs import outcome

pytestmark = [pytest.mark.lengthy, pytest.mark.xdist_group("languages")]

GREEK = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπϙρστθωςχυζ")
BRIEFLY = {"training": {"steps": 2}}
SETTINGS = {
    "languages": {"source": "en", "target": ["de", "ru"]},
    "data": {
        "train": {"toy": {"source": "{target}/train.en", "target": "{target}/train.{target}"}},
        "dev": {"source": "dev.en", "target": "dev.{target}"},
        "monolingual": {"web": {"target": "mono.{target}"}},
    },
    "cleaning": False,
    "subwords": {"size": 700},
    "model": {"encoder_layers": 1, "decoder_layers": 1, "width": 48, "feed_forward": 96},
    "training": {"steps": 200, "batch_tokens": 400, "learning_rate": 0.01, "device": "cpu"},
    "validation": {"every": 100, "metric": "chrf"},
    "decoding": {"method": "greedy"},
    "systems": {
        "joint": {"export": {"ctranslate2": "float32"}},
        "separate": BRIEFLY | {"multilingual": False},
        "narrowed": BRIEFLY | {"start": "joint", "languages": {"target": "ru"}},
        "grown": {
            "start": "joint",
            "languages": {"target": ["de", "el"]},
            "training": {"steps": 100},
        },
        "both": {"ensemble": ["joint", "taught"]},
        "taught": BRIEFLY
        | {
            "backtranslation": {"monolingual": "web", "shards": 1, "method": "greedy"},
            "methods": {"distillation": "joint"},
        },
    },
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("languages")
    write_toy_corpus(folder, train=1200, held_out=8, monolingual=4)
    english, german = ((folder / f"train.{c}").read_text().splitlines() for c in ("en", "de"))
    for code, letters, rows in (
        ("de", {}, slice(800)),
        ("ru", CYRILLIC, slice(900, 1100)),
        ("el", GREEK, slice(500)),
    ):
        (folder / code).mkdir()
        (folder / code / "train.en").write_text("\n".join(english[rows]))
        (folder / code / f"train.{code}").write_text("\n".join(german[rows]).translate(letters))
        for part in ("dev", "mono"):
            text = (folder / f"{part}.de").read_text().translate(letters)
            (folder / f"{part}.{code}").write_text(text)
    (folder / "my.yaml").write_text(yaml.safe_dump(SETTINGS, sort_keys=False))
    return run_in_process(folder / "my.yaml")


def lines_of(store, name):
    return (store.output.parent / name).read_text().splitlines()


def script_of(lines):
    text = "".join(lines)
    counts = {"de": "[a-z]", "ru": "[а-я]", "el": "[α-ω]"}
    return max(counts, key=lambda code: len(re.findall(counts[code], text)))


@pytest.mark.parametrize(
    ("folder", "targets"),
    [
        ("joint/model", "de ru"),
        ("joint/ctranslate2", "de ru"),
        ("both/model", "de ru"),
        ("grown/model", "de el"),
    ],
)
def test_each_tag_gives_its_own_language(finished, folder, targets):
    _, store = finished
    for target in targets.split():
        translator = Translator(store.output / folder, target=target)
        assert translator.languages == ("en", target)
        found = translator.translate(lines_of(store, "dev.en"))
        # So brief a training slips in a line or so, and which one depends on the processor.
        assert sum(script_of([line]) == target for line in found) > len(found) / 2


def test_a_language_is_needed_only_where_there_are_several(finished):
    _, store = finished
    with pytest.raises(UserError, match=r"several target languages: de, ru\. Choose one"):
        Translator(store.model("joint"))
    with pytest.raises(UserError, match=r"the target language 'fr'\. Choose one of: de, ru"):
        Translator(store.model("joint"), target="fr")
    assert Translator(store.model("joint"), target="Russian").languages == ("en", "ru")
    assert Translator(store.model("separate/en-de")).languages == ("en", "de")
    assert script_of(Translator(store.model("narrowed")).translate(["The dog sleeps."])) == "ru"
    served = _load_pyfunc(store.model("joint"))
    assert script_of(served.predict(["The dog sleeps."], {"source": "", "target": "ru"})) == "ru"


def test_each_direction_has_its_own_scores_and_selection_takes_their_mean(finished):
    plan, store = finished
    scores = read_results(store.output).scores.query("system == 'joint' and metric == 'chrf'")
    for target in ("de", "ru"):
        output = store.translation("joint", f"dev.en-{target}").read_text().splitlines()
        expected = sacrebleu.corpus_chrf(output, [lines_of(store, f"dev.{target}")]).score
        row = scores[(scores.test_set == f"dev.en-{target}") & (scores.checkpoint == "selected")]
        assert row.score.item() == pytest.approx(expected, abs=1e-3)
    means = scores[scores.checkpoint != "ctranslate2"].groupby("checkpoint").score.mean()
    assert means["selected"] == pytest.approx(means.max())
    mean = f"{means['selected']:.2f}"
    assert re.search(rf"joint +dev, mean of en-de, en-ru .* {mean}\n", store.summary.read_text())
    curves = recorded(Journal(store.journal(plan.runs[0].train)))
    own = [curves[f"validation/en-{target}/chrf"] for target in ("de", "ru")]
    assert curves["validation/chrf"] == pytest.approx(sum(own) / 2)


def test_settings_join_the_scores_without_repeating_a_row(finished):
    results = read_results(finished[1].output)
    assert len(results.scores.merge(results.settings)) == len(results.scores)


def test_temperature_sampling_gives_the_shares_on_paper(finished):
    plan, store = finished
    job = plan.jobs[plan.runs[0].train]
    sizes = [
        recorded(Journal(store.journal(corpus.binarized[0].name)))["pairs"]
        for corpus in job.given(Train).corpora
    ]
    params, weights = recorded(Journal(store.journal(job.key)), "params"), [n**0.2 for n in sizes]
    assert params["share.en-ru"] == pytest.approx(weights[1] / sum(weights), abs=1e-4)
    assert params["pairs_per_epoch"] == pytest.approx(sum(sizes), abs=1)


def test_a_new_script_gets_subwords_and_the_old_languages_keep_theirs(finished):
    _, store = finished
    old, new = (TextPipeline.load(store.model(name)).target for name in ("joint", "grown"))
    german, greek = (lines_of(store, f"dev.{code}")[0] for code in ("de", "el"))
    assert new.encode(german) == old.encode(german)
    assert len(new.encode(greek)) < len(old.encode(greek)) / 4
    assert new.decode(new.encode(greek)) == greek


def test_mlflow_gives_each_separate_model_its_own_directions_verdicts(finished):
    plan, store = finished
    found = {view.name: view.tags for view in views(store, plan)}
    for name, directions in {"separate.seed1.en-ru": "ru", "grown.seed1": "de el"}.items():
        verdicts = [tag for tag in found[name] if tag.startswith("verdict.chrf/")]
        assert verdicts == [f"verdict.chrf/dev.en-{target}" for target in directions.split()]


def test_the_report_shows_both_kinds_side_by_side(finished):
    with browsing(finished[1].report) as page:
        assert "dev.en-ru" in page.locator("#scores h2").nth(1).inner_text()
        table = page.locator("#scores table").nth(1).inner_text()
        assert "joint" in table and "separate" in table
        assert "separate" in page.locator("#means").inner_text()
        row = page.locator("#settings tr", has_text="data.dev.target").locator("td")
        assert row.nth(0).inner_text() == row.nth(1).inner_text()
        assert "en-de: " in page.locator("#settings tr", has_text="Real pairs").inner_text()


def train_twice(rank, rendezvous, output, unbroken, broken):
    """As one of two workers: train without a break, and then with one after the first update."""
    os.environ.update(RANK=str(rank), WORLD_SIZE="2", GLOO_SOCKET_IFNAME="lo")
    os.chdir(output)
    torch.set_num_threads(1)
    workers = Workers.join(rendezvous, torch.device("cpu"))
    for spec, deadline in ((unbroken, None), (broken, 1.0), (broken, None)):
        with suppress(Paused):
            train(spec, workers, StopRequests(deadline))
        workers.wait()
    os._exit(0)  # as nmt.training.worker does


def test_two_workers_resume_a_multilingual_training_exactly(finished, tmp_path):
    plan, store = finished
    given = dict(plan.jobs[plan.runs[0].train].given(Train))
    given["training"] = given["training"].model_copy(update={"steps": 6, "log_every": 1})

    def spec(folder):
        (folder / "output").mkdir(parents=True)
        places = {name: folder / name for name in ("output", "journal")}
        return TrainingSpec(**given, **places, state=folder / "state/run")

    unbroken, broken = spec(tmp_path / "unbroken"), spec(tmp_path / "broken")
    arguments = f"file://{tmp_path}/meet", store.output, unbroken, broken
    torch.multiprocessing.spawn(train_twice, arguments, 2)
    assert "Resuming from step 1" in notices(Journal(broken.journal))
    assert outcome(broken) == outcome(unbroken) and outcome(broken).weights
