"""Published folders are replaced whole, and a mixed one is refused."""

import errno
import json
import shutil
from itertools import count
from pathlib import Path

import pytest

from nmt import Translator, UserError
from nmt.models.ctranslate2 import export
from nmt.models.description import check_digests, digests_of
from nmt.models.ensemble import Ensemble
from nmt.models.folder import TranslationModel
from tests.damage import contents, cut, outputs
from tests.in_process import dag_of, run_due_jobs, run_in_process

pytestmark = pytest.mark.xdist_group("finished")


class Killed(BaseException):
    pass


def test_an_interrupted_publication_leaves_whole_folders(project, monkeypatch):
    model = project.store.model("baseline")
    (model / "mine").mkdir()
    (model / "mine/notes.txt").write_text("mine")
    old, old_scores = contents(model), project.store.scores.read_bytes()
    project.change(subwords={"size": 340}, systems={"backtranslated": None})
    copy, rename, copied = shutil.copyfile, Path.replace, count()

    def filling(source, destination):
        if ".draft" in str(destination) and next(copied) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        return copy(source, destination)

    with monkeypatch.context() as disk:
        disk.setattr(shutil, "copyfile", filling)
        assert run_due_jobs(dag_of(project.config)).stage == "publish"
    assert contents(model) == old and project.store.scores.read_bytes() == old_scores

    def dying(source, destination):
        if Path(destination).name == "model":  # just after the old folder has been moved aside
            raise Killed
        return rename(source, destination)

    with monkeypatch.context() as kill, pytest.raises(Killed):
        kill.setattr(Path, "replace", dying)
        kill.setattr("nmt.storage.remove", lambda _: None)
        run_due_jobs(dag_of(project.config))
    assert not model.exists()

    assert not run_due_jobs(dag_of(project.config))
    assert contents(model).keys() == old.keys() and contents(model) != old
    assert len(Translator(model).translate(["A dog."])) == 1
    assert not [*model.parent.glob(".*")]


def test_each_published_file_is_restored(finished, project):
    published = [project.output / name for name in outputs(project)]
    plan = dag_of(project.config)
    for file in [*published, project.store.report, project.store.summary]:
        whole = file.read_bytes()
        for harm in (cut, Path.unlink):
            harm(file)
            assert plan.survey.due() == {
                plan.publish.key: f"it restores {file.relative_to(project.output)}"
            }
        file.write_bytes(whole)
    assert not plan.survey.due()


def test_a_folder_that_is_a_link_stays_one(finished, project, tmp_path):
    model = project.store.model("baseline")
    model.symlink_to(model.rename(tmp_path / "other disk"))
    (model / "text.json").unlink()
    run_in_process(project.config)
    assert model.is_symlink() and outputs(project) == outputs(finished)


def test_users_may_edit_decoding_reformat_and_add_files(project):
    model = project.store.model("baseline")
    for file in model.glob("*.json"):
        file.write_text(json.dumps(json.loads(file.read_text().replace('"beam": 2', '"beam": 1'))))
    (model / "subwords.backup.model").write_text("mine")
    assert TranslationModel.load(model).decoding.beam == 1
    assert not dag_of(project.config).due


def test_a_mixed_model_ensemble_or_export_is_refused(finished, tmp_path):
    one, other = (
        TranslationModel.load(finished.store.model(name)) for name in ("baseline", "backtranslated")
    )
    for name, model in (("one", one), ("other", other)):
        model.save(tmp_path / name / "model")
        Ensemble([model, one], [0.5, 0.5], model.decoding).save(tmp_path / name / "ensemble")
        export(model, "float32", tmp_path / name / "export")
    shutil.copytree(tmp_path / "one/model", tmp_path / "one/vocabulary")
    text = json.loads((tmp_path / "one/model/text.json").read_text())
    text["tokens"][-2:] = text["tokens"][:-3:-1]
    (tmp_path / "other/vocabulary").mkdir()
    (tmp_path / "other/vocabulary/text.json").write_text(json.dumps(text))

    for part in (
        "model/model.safetensors",
        "vocabulary/text.json",
        "ensemble/member1",
        "export/model.bin",
    ):
        folder, source = tmp_path / "one" / part.partition("/")[0], tmp_path / "other" / part
        Translator(folder)
        if source.is_dir():
            shutil.copytree(source, tmp_path / "one" / part, dirs_exist_ok=True)
        else:
            shutil.copyfile(source, tmp_path / "one" / part)
        with pytest.raises(UserError, match=f"{part}.* belongs to another model"):
            Translator(folder)


def test_large_weights_that_differ_in_one_layer_are_told_apart(tmp_path):
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(bytes(40 << 20))
    description = {"digests": digests_of(tmp_path)}
    check_digests(tmp_path / "model.json", description)
    with weights.open("r+b") as file:
        file.seek(31 << 20)
        file.write(b"x" * (1 << 18))
    with pytest.raises(UserError, match="belongs to another model"):
        check_digests(tmp_path / "model.json", description)
