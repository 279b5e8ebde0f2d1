"""Files of a finished output folder are lost or cut short, and the same command is run again."""

import json
import random
import shutil

import pytest

from nmt.corpus.stored import StoredCorpus
from nmt.errors import UserError
from nmt.plan.plan import Plan, all_runs
from nmt.plan.survey import Survey
from nmt.settings.text import Subwords
from nmt.stages import subwords
from nmt.tracking.journal import Journal
from tests.damage import contents, cut, damage_at_random, outputs
from tests.in_process import dag_of, run_due_jobs
from tests.toy import notices

pytestmark = pytest.mark.xdist_group("finished")


def due(project):
    dag = dag_of(project.config)
    return {f"{dag.plan.jobs[k].stage} {dag.plan.jobs[k].name}": why for k, why in dag.due.items()}


def result(project, stage, name):
    jobs = dag_of(project.config).plan.jobs.values()
    (job,) = (job for job in jobs if (job.stage, job.name) == (stage, name))
    return project.store.result(stage, job.key)


def rerun(project):
    """Return the error that the run ends with, if any."""
    dag = dag_of(project.config)
    failed = run_due_jobs(dag)
    return failed and notices(Journal(dag.store.journal(failed.key)))


def as_first_released(project, kept=("revision",)):
    """Take sizes and digests out of the receipts. test_revisions.py covers earlier revisions."""
    for receipt in project.store.root.glob("*/*/job.json"):
        content = json.loads(receipt.read_text())
        fields = ("format", "name", "arguments", *kept)
        receipt.write_text(json.dumps({name: content[name] for name in fields}))
        receipt.with_name("journal.jsonl.gz").unlink()
    for record in project.store.root.glob("state/*/made_from.json"):
        record.unlink()


@pytest.mark.parametrize("seed", range(4))
def test_random_damage_ends_with_the_right_outputs(finished, project, seed):
    done = damage_at_random(project, random.Random(seed), 8)
    assert not rerun(project), done
    assert outputs(project) == outputs(finished), done
    assert not due(project), done


@pytest.mark.parametrize("released", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_lost_weights_are_made_again_and_the_published_copy_stays(finished, project, released):
    if released:
        as_first_released(project)
    for weights in project.store.root.rglob("*.safetensors"):
        weights.unlink()
    assert not due(project)
    project.store.report.unlink()
    before = contents(project.output)
    assert due(project)["select baseline.seed1"] == "model/model.safetensors is missing"
    assert contents(project.output) == before
    assert not rerun(project)
    assert outputs(project) == outputs(finished)
    assert set(project.attempts("train").values()) == {1}  # in new journals, without the old curves


@pytest.mark.parametrize("released", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_cut_ids_are_made_again_when_a_training_needs_them(project, released):
    if released:
        as_first_released(project)
    ids = result(project, "binarize", "toy") / "source.ids"
    whole = ids.read_bytes()
    cut(ids, 0.11)
    assert not due(project)
    project.change(systems={"other": {"training": {"steps": 2}}})
    assert [name for name in due(project) if "other" not in name and " news" not in name] == [
        "binarize toy",
        "publish toy",
    ]
    assert not rerun(project)
    assert ids.read_bytes() == whole and not due(project)


def test_a_job_checks_its_inputs_itself(project):
    project.change(systems={"other": {"training": {"steps": 2}}})
    dag = dag_of(project.config)
    assert dag.due
    cut(result(project, "binarize", "toy") / "target.ids")
    failed = run_due_jobs(dag)
    error = notices(Journal(dag.store.journal(failed.key)))
    assert "binarize toy cannot be used: target.ids has" in error and "same command" in error
    assert "binarize toy" in due(project)


def test_a_training_whose_result_is_damaged_goes_on_from_its_state(finished, project):
    (result(project, "train", "baseline.seed1") / "job.json").write_text("")
    project.store.scores.unlink()
    assert due(project)["average baseline.seed1"] == "it follows train baseline.seed1"
    assert not rerun(project)
    assert "Resuming from step 4." in [record.get("text") for record in project.records("train")]
    assert project.attempts("average")["baseline.seed1"] == 1
    assert outputs(project) == outputs(finished)


def test_deleting_a_trainings_large_files_retrains_nothing(project):
    shutil.rmtree(project.store.root / "state")
    for state in project.store.root.glob("train/*/state.pt"):
        state.unlink()
    project.change(systems={"baseline": {"averaging": {"last": 1}}})
    assert "average baseline.seed1" in due(project)
    assert not [name for name in due(project) if name.startswith("train")]


@pytest.mark.parametrize("released", [False, True])
def test_a_vocabulary_that_comes_out_differently_is_not_mixed_in(project, monkeypatch, released):
    if released:
        as_first_released(project)
    learn, old = subwords.run, (project.store.model("baseline") / "subwords.model").read_bytes()

    def upgraded(job, given):
        learn(job, given.model_copy(update={"subwords": Subwords(size=340)}))

    monkeypatch.setattr(subwords, "run", upgraded)
    (result(project, "subwords", "en-de") / "text.json").unlink()
    project.change(systems={"other": {"training": {"steps": 2}}, "backtranslated": None})
    assert "binarize toy cannot be used: it was made from an earlier result of" in rerun(project)
    assert {"binarize toy", "train baseline.seed1"} <= due(project).keys()
    assert not rerun(project)
    models = {project.store.model(s) / "subwords.model" for s in ("baseline", "other")}
    (new,) = {model.read_bytes() for model in models}
    assert new != old
    assert not any("Resuming" in record.get("text", "") for record in project.records("train"))


def test_a_released_model_that_is_selected_again_is_scored_again(project):
    as_first_released(project)
    (result(project, "select", "baseline.seed1") / "scores.json").unlink()
    project.store.scores.unlink()
    assert not rerun(project)
    for stage, is_new in {"train": False, "select": True, "translate": True, "score": True}.items():
        name = "baseline.seed1.news" if stage in ("translate", "score") else "baseline.seed1"
        assert ("digest" in (result(project, stage, name) / "job.json").read_text()) == is_new


def test_every_file_that_stages_read_is_checked_in_a_released_result(project):
    as_first_released(project)
    dag = dag_of(project.config)
    assert not [job for job in dag.plan.jobs.values() if dag.survey.problem(job)]
    for job in {job.stage: job for job in dag.plan.jobs.values()}.values():
        folder = project.store.result(job.stage, job.key)
        for file, whole in contents(folder).items():
            if whole and file.suffix not in (".model", ".npy"):  # their readers check these
                file.write_bytes(whole[:-2] if file.suffix != ".txt" else whole + b"cut")
                assert Survey(dag.plan, dag.store, job).problem(job), file
                file.write_bytes(whole)


def test_a_corpus_that_has_lost_whole_lines_is_refused(tmp_path):
    corpus = StoredCorpus.write(tmp_path, ["target"], [("a",), ("b",), ("c",)])
    (tmp_path / "target.txt").write_text("a\nb\n")
    assert list(corpus.shard(0, 2)) == [("a",)]
    for read in (lambda: corpus, lambda: corpus.shard(1, 2)):
        with pytest.raises(UserError, match=r"target\.txt is cut short: it should have 3 lines"):
            list(read())


def test_journals_come_back(finished, project):
    first, *others = sorted(project.store.journals.glob("*.jsonl"))
    cut(first)
    for journal in others:
        journal.unlink()
    assert not due(project) and not rerun(project)
    restored, original = (contents(p.store.journals) for p in (project, finished))
    assert {p.name: c for p, c in restored.items()} == {p.name: c for p, c in original.items()}


def test_released_results_are_published_without_their_journals(finished, project):
    as_first_released(project)
    shutil.rmtree(project.store.journals)
    project.store.scores.unlink()
    assert list(due(project)) == ["publish toy"] and not rerun(project)
    assert project.store.scores.read_bytes() == finished.store.scores.read_bytes()


@pytest.mark.parametrize("harm", [lambda file: file.unlink(), lambda file: cut(file, 0)])
def test_the_stores_small_files_are_written_again(finished, project, harm):
    root = project.store.root
    small = [*root.glob("*.*"), *root.glob("runs/*"), *root.glob("configs/*")]
    for file in small:
        harm(file)
    with pytest.raises(UserError, match="Run the experiment again"):
        Plan.load(project.store)
    assert not all_runs(project.store)
    assert list(due(project)) == ["publish toy"] and not rerun(project)
    assert all(file.stat().st_size for file in small)
    assert outputs(project) == outputs(finished)
