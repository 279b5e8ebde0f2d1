"""`nmt clean` and `nmt redo`."""

import errno
import shutil
from pathlib import Path

import pytest

from nmt.driver.redo import discard
from nmt.driver.run import take_run_lock, update_records
from nmt.driver.unneeded import clean_up
from nmt.errors import UserError
from nmt.locks import Lock
from nmt.tracking.journal import Journal
from tests.damage import contents, outputs
from tests.in_process import dag_of, run_due_jobs
from tests.project import Project

pytestmark = pytest.mark.xdist_group("finished")


def variant(project, name):
    """Another file with the same `name` and `output`, and none of the first one's systems."""
    other = Project(project.folder)
    other.config = Path(shutil.copy(project.config, project.folder / name))
    systems = {"baseline": None, "backtranslated": None, "small": {"training": {"steps": 1}}}
    other.change(systems=systems)
    return other


def clean(project):
    return list(clean_up(dag_of(project.config), delete=True))


@pytest.mark.parametrize("released", [False, True])
def test_clean_keeps_what_another_files_last_run_needs(finished, project, released):
    if released:
        shutil.rmtree(project.store.configs)
    other = variant(project, "other.yaml")
    kept = [f"The results that the last run of {project.config} needs are kept.", "Removed 0.0 MB."]
    assert clean(other) == kept
    update_records(dag_of(other.config))  # now the first file's run is no longer the latest
    assert clean(other) == kept
    assert outputs(project) == outputs(finished) and not dag_of(project.config).due

    project.config.unlink()
    clean(other)
    assert not [*project.store.root.glob("train/*"), *project.output.glob("baseline")]


def test_clean_does_not_guess_what_lost_records_held(project):
    other = variant(project, "other.yaml")
    (record,) = project.store.configs.iterdir()
    record.write_text("")
    with pytest.raises(UserError, match="is damaged, so it is unknown what another"):
        clean(other)
    record.unlink()
    project.config.rename(project.folder / "moved.yaml")
    assert clean(other)[-1] == "Removed 0.0 MB."
    project.store.plan.write_text("")
    with pytest.raises(UserError, match="unknown what the latest run needs"):
        clean(other)


def test_clean_works_where_no_file_can_be_made(project, monkeypatch):
    project.change(systems={"backtranslated": None})

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    for writing in ("touch", "write_bytes", "write_text"):
        monkeypatch.setattr(Path, writing, full)
    clean(project)
    assert len([*project.store.root.glob("train/*")]) == 1


def test_redo_lists_then_discards_and_all_that_follows_is_made_again(finished, project):
    dag, name = dag_of(project.config), "backtranslated.seed1.reverse1"
    before = contents(project.output)
    *listed, advice = discard(dag, "train", name, delete=False)
    assert "--delete" in advice and contents(project.output) == before
    jobs = [line.partition("MB  ")[2] for line in listed]
    assert jobs[0] == f"train {name}" and "train backtranslated.seed1" in jobs
    assert not [job for job in jobs if "baseline" in job]

    list(discard(dag, "train", name, delete=True))
    assert outputs(project) == outputs(finished)
    dag = dag_of(project.config)
    assert [f"{dag.plan.jobs[key].stage} {dag.plan.jobs[key].name}" for key in dag.due] == jobs
    assert not run_due_jobs(dag)
    assert outputs(project) == outputs(finished)
    for key in dag.due:
        new, old = (Journal(p.store.journal(key)).read() for p in (project, finished))
        assert new[0]["time"] > old[-1]["time"]
        assert [record.get("step") for record in new if record["kind"] == "metrics"] == [
            record.get("step") for record in old if record["kind"] == "metrics"
        ]


def test_redo_refuses_wrong_names_and_live_runs(project):
    dag = dag_of(project.config)
    assert "translate baseline.seed1.news" in next(discard(dag, "translate", "baseline", False))
    with pytest.raises(UserError, match=r"no stage `training`\. Use one of: read"):
        list(discard(dag, "training", None, True))
    with pytest.raises(UserError, match=r"is called `base`\. Use one of: baseline\.seed1"):
        list(discard(dag, "train", "base", True))
    run = take_run_lock(project.store)
    with pytest.raises(UserError, match="Another run is at work"):
        list(discard(dag, "train", None, True))
    run.release()
    project.store.draft(dag.plan.publish).mkdir()
    with Lock(project.store.lock(dag.plan.publish)), pytest.raises(UserError, match="still run"):
        list(discard(dag, "train", None, True))
    assert not dag_of(project.config).due
