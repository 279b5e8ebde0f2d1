"""What the relay shows in a real MLflow store, as an experiment changes."""

import sys
from dataclasses import replace

import pytest

from nmt import Translator
from nmt.driver.redo import discard
from nmt.tracking.journal import Journal
from nmt.tracking.relay import Relay
from nmt.tracking.views import views
from tests.in_process import dag_of
from tests.tracking.figures import BOTH, assert_only_published_figures, marked
from tests.tracking.tracked import PAIRS, SETTINGS

pytestmark = [pytest.mark.lengthy, pytest.mark.xdist_group("tracking")]


def test_every_training_has_its_time_and_the_model_is_logged_and_registered(tracked):
    import mlflow

    tracked.sync()
    runs, stages = assert_only_published_figures(tracked), tracked.runs("experiment/stages")
    assert len(stages) == len(tracked.plan.jobs)
    for name in BOTH:
        seconds = tracked.journal("train", name).read()[-1]["seconds"]
        assert stages[f"train {name}"].data.metrics == {"seconds": pytest.approx(seconds)}

    run = tracked.client.get_run(runs["first.seed1"].info.run_id)
    (output,) = run.outputs.model_outputs
    assert tracked.client.get_logged_model(output.model_id).status == "READY"
    weights = (tracked.store.model("first") / "model.safetensors").read_bytes()
    for number, address in enumerate((f"models:/{output.model_id}", "models:/mine/1")):
        folder = tracked.store.output / f"download{number}"
        mlflow.artifacts.download_artifacts(address, dst_path=str(folder))
        assert (folder / "data/model/model.safetensors").read_bytes() == weights
    assert run.data.tags["model"] == f"runs:/{run.info.run_id}/model"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.path", [*sys.path])  # loading puts the model's code first
        served = mlflow.pyfunc.load_model(run.data.tags["model"])
    assert served.predict(["a b."]) == Translator(tracked.store.model("first")).translate(["a b."])


def test_a_superseded_run_is_renamed_and_named_back(tracked):
    before = tracked.runs()
    tracked.client.update_run(before["first.seed1"].info.run_id, name="my favourite")
    systems = SETTINGS["systems"]
    tracked.rerun(systems=systems | {"second": systems["second"] | {"decoding": {"beam": 2}}})
    assert set(tracked.runs()) == {"my favourite", "second.seed1", marked(before["second.seed1"])}
    changed = tracked.runs()["second.seed1"]

    tracked.rerun(systems=systems)
    after = tracked.runs()
    assert set(after) == {"my favourite", "second.seed1", marked(changed)}
    assert after["second.seed1"].info.run_id == before["second.seed1"].info.run_id
    stages = tracked.runs("experiment/stages")
    assert sum(not name.startswith("superseded: ") for name in stages) == len(tracked.plan.jobs)


def test_no_old_figure_stays_after_another_baseline_or_another_name_for_a_set(tracked):
    before = tracked.runs()
    assert "bleu/news/difference" in before["second.seed1"].data.metrics
    tracked.rerun(baseline="second")
    runs = assert_only_published_figures(tracked)
    assert set(runs) == {*BOTH, marked(before["second.seed1"])}
    assert runs["first.seed1"].data.tags["baseline"] == "second"

    tracked.rerun(data=SETTINGS["data"] | {"test": {"talks": PAIRS}})
    for name, run in assert_only_published_figures(tracked).items():
        if name in BOTH:
            assert not [key for key in (*run.data.metrics, *run.data.tags) if "news" in key]
            assert tracked.history(run, "train/loss") == tracked.history(before[name], "train/loss")
            assert tracked.history(run, "bleu/dev/mean") == [(0, run.data.metrics["bleu/dev"])]
            assert "model" in run.data.tags
    assert tracked.query("SELECT version FROM model_versions") == [(1,)]
    content = tracked.content()
    tracked.sync()
    assert tracked.content() == content


def test_an_export_has_its_verdict(tracked):
    systems = SETTINGS["systems"]
    tracked.rerun(
        systems=systems | {"second": systems["second"] | {"export": {"ctranslate2": "float32"}}}
    )
    runs = assert_only_published_figures(tracked)
    assert sorted(runs) == BOTH
    assert "bleu/news/ctranslate2/difference" in runs["second.seed1"].data.metrics
    assert runs["second.seed1"].data.tags["verdict.bleu/news/ctranslate2"] == "too few sentences"


@pytest.mark.parametrize("stage", ["train", pytest.param("select", marks=pytest.mark.slow)])
def test_a_redone_job_gives_a_run_of_its_own(tracked, stage):
    before = tracked.runs()["first.seed1"]
    losses = tracked.history(before, "train/loss")
    list(discard(dag_of(tracked.config), stage, "first", delete=True))
    tracked.rerun()

    runs = assert_only_published_figures(tracked)
    assert set(runs) == {*BOTH, marked(before)}
    new, old = runs["first.seed1"], runs[marked(before)]
    assert tracked.history(new, "train/loss") == tracked.history(old, "train/loss") == losses
    assert new.data.tags["model"] != old.data.tags["model"]
    registered = tracked.query("SELECT run_id FROM model_versions ORDER BY version")
    assert registered == [(old.info.run_id,), (new.info.run_id,)]


def test_a_deleted_run_stays_deleted_and_a_deleted_experiment_is_restored(tracked):
    client = tracked.client
    client.delete_run(tracked.runs()["second.seed1"].info.run_id)
    client.delete_experiment(client.get_experiment_by_name("experiment/stages").experiment_id)
    tracked.rerun(baseline="second")
    assert list(tracked.runs()) == ["first.seed1"]
    assert "train first.seed1" in tracked.runs("experiment/stages")


def test_a_tick_reads_only_what_is_new_and_sends_each_point_once(tracked, monkeypatch):
    journal, relay, read = tracked.journal("train", "first.seed1"), Relay(tracked.store), []
    journal.start("train", "first.seed1", {})
    for step in range(10, 1200):
        journal.metrics({"mine": step / 2}, step)
    relay.tick()

    def counted(self, offset, lines=Journal._lines):
        for line, end in lines(self, offset):
            read.append(len(line))
            yield line, end

    monkeypatch.setattr(Journal, "_lines", counted)
    with monkeypatch.context() as patch:
        patch.setattr("nmt.tracking.relay.connect", None)
        relay.tick()
    assert not read

    size = journal.path.stat().st_size
    journal.start("train", "first.seed1", {})
    for step in range(1190, 1210):  # a resumed training repeats some steps
        journal.metrics({"mine": step / 2}, step)
    relay.tick()
    # Once for the summary, once for the curves, and once for the samples.
    assert sum(read) == 3 * (journal.path.stat().st_size - size)
    run = tracked.runs()["first.seed1"]
    assert tracked.history(run, "mine") == [(step, step / 2) for step in range(10, 1210)]
    assert run.info.status == "RUNNING"


def test_a_plugin_may_name_a_curve_like_a_score(tracked):
    tracked.journal("train", "first.seed1").metrics({"bleu/mine": 1.0}, 2)
    tracked.sync()
    tracked.sync()
    assert sorted(tracked.runs()) == BOTH


def test_jobs_of_one_name_get_distinct_runs(tracked):
    first, second = (job for job in tracked.plan.jobs.values() if job.stage == "train")
    jobs = tracked.plan.jobs | {second.key: replace(second, name=first.name)}
    names = {view.name for view in views(tracked.store, replace(tracked.plan, jobs=jobs))}
    assert {f"train first.seed1 ({job.key[:6]})" for job in (first, second)} <= names


def test_a_model_stays_an_artifact_on_an_old_server_and_in_a_released_store(tracked, monkeypatch):
    from mlflow.exceptions import RestException

    def refuse(*_):
        raise RestException({"error_code": "ENDPOINT_NOT_FOUND"})

    tracked.query("DELETE FROM tags WHERE key = 'model' OR key LIKE 'nmt.model%'")
    with monkeypatch.context() as patch:
        patch.setattr("mlflow.MlflowClient.search_logged_models", refuse)
        tracked.sync()
    weights = sorted(tracked.artifacts.glob("*/artifacts/model/data/model/model.safetensors"))
    assert len(weights) == 2

    # Of the tags that the relay keeps for itself, the first release had only the key.
    tracked.query("DELETE FROM tags WHERE key LIKE 'nmt.%' AND key != 'nmt.key'")
    content, files, written = tracked.content(), tracked.files(), weights[1].stat().st_ctime_ns
    weights[0].write_bytes(b"cut")
    tracked.sync()
    assert (tracked.content(), tracked.files()) == (content, files)
    assert weights[1].stat().st_ctime_ns == written
