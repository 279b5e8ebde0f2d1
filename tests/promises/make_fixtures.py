"""Writes a fixture of each format that has none of its current version.

    python -m tests.promises.make_fixtures

A fixture that was released is never made again: it stands for what users have stored.
The fixtures with a commit in their name are made by the first release's own code, taken from git.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import yaml

from nmt import Translator
from nmt.corpus import stored
from nmt.data import binarized
from nmt.decoding import confidence
from nmt.models import folder as model_folder
from nmt.plan import digests, jobs, plan, store
from nmt.text import pipeline
from nmt.tracking import journal
from nmt.training import outcome
from nmt.training.checkpointing import checkpoints
from tests.in_process import run_in_process
from tests.public.tiny import build

FIXTURES = Path(__file__).with_name("formats")
MODELS = ("transformer", "recurrent", "combined", "ensemble")
_OF_MODELS = model_folder.FORMAT, pipeline.BILINGUAL_FORMAT
VERSIONS = {
    **dict.fromkeys(MODELS, _OF_MODELS),
    "multilingual": (model_folder.FORMAT, pipeline.MULTILINGUAL_FORMAT),
    "huggingface": (model_folder.FORMAT, pipeline.FORMAT),
    "localised": (model_folder.FORMAT, pipeline.FORMAT, confidence.FORMAT),
    "training": (checkpoints.FORMAT, outcome.FORMAT),
    "data": (stored.FORMAT, binarized.FORMAT),
    "records": (journal.FORMAT, plan.FORMAT, jobs.JOB_FORMAT, store.FORMAT, digests.FORMAT),
}
PAIRS = [("a b.", "x y."), ("b a, a.", "y x, x."), ("b.", "y.")]
SETTINGS = {
    "languages": {"source": "en", "target": "de"},
    "data": {"train": {"source": "en", "target": "de", "weights": "weights"}, "exclude": []},
    "cleaning": False,
    "subwords": {"method": "word"},
    "model": {"preset": "tiny", "encoder_layers": 1, "decoder_layers": 1, "width": 4},
    "training": {"steps": 2},
    "validation": {"samples": 0},
}
SETTINGS["data"]["dev"] = {"source": "en", "target": "de"}
_TRANSFORMER = {"heads": 2, "feed_forward": 4}
SYSTEMS = {
    "transformer": {"model": _TRANSFORMER, "subwords": {"method": "bpe", "size": 16}},
    "words": {"model": _TRANSFORMER},
    "recurrent": {"model": {"architecture": "recurrent"}},
    "combined": {"combination": {"members": ["words", "recurrent"], "method": "gated"}},
    "ensemble": {"ensemble": {"members": ["words", "recurrent"], "weights": [1, 3]}},
}

FIRST_RELEASE = "05d9e07"
INTERRUPTED = FIXTURES / f"interrupted.{FIRST_RELEASE}.tar.xz"
EXPORT = FIXTURES / f"export.{FIRST_RELEASE}.tar.xz"
INTERRUPTED_SYSTEMS = {
    "finished": SYSTEMS["recurrent"],
    "stopped": {
        # Without dropout, the rest of the training follows from the checkpoint and the data order.
        "model": _TRANSFORMER | {"dropout": 0},
        "training": {"steps": 6, "batch_sentences": 2, "precision": "float32"},
    },
}
STOPPED_AT = 3  # in the middle of the second epoch


def current(name):
    return FIXTURES / f"{name}.{'.'.join(map(str, VERSIONS[name]))}.tar.xz"


def write_project(folder, **more):
    folder.mkdir()
    for name, lines in zip(("en", "de"), zip(*PAIRS, strict=True), strict=True):
        (folder / name).write_text("\n".join(lines))
    (folder / "fr").write_text((folder / "de").read_text().upper())
    (folder / "weights").write_text("1\n2\n0.5\n")
    (folder / "my.yaml").write_text(yaml.safe_dump(SETTINGS | more))
    return folder / "my.yaml"


def experiment(folder, **more):
    return run_in_process(write_project(folder, **more))


def pack(name, root, *patterns):
    if not current(name).exists():
        write_archive(current(name), root, patterns)


def write_archive(path, root, patterns):
    """Pack the matching files, with no owner, time or path of the machine that made them."""
    with tarfile.open(path, "w:xz") as archive:
        for file in sorted(file for pattern in patterns for file in root.glob(pattern)):
            entry = tarfile.TarInfo(str(file.relative_to(root)))
            if file.is_symlink():
                entry.type, entry.linkname = tarfile.SYMTYPE, str(file.readlink())
                archive.addfile(entry)
            elif file.is_file():
                if file.suffix in (".json", ".jsonl"):
                    file.write_text(file.read_text().replace(str(root.parent), "/project"))
                entry.size = file.stat().st_size
                with file.open("rb") as content:
                    archive.addfile(entry, content)


def pack_model(name, folder):
    translator = Translator(folder, target="de", corrections=False)
    expected = {"scores": translator.score(PAIRS), "output": translator.translate(["a b."])}
    expected["confidence"] = translator.nbest(["a b."], 1)[0][0].confidence
    (folder / "expected.json").write_text(json.dumps(expected))
    pack(name, folder, "**/*.json", "**/*.safetensors", "**/*.model")


def pack_localised(scratch):
    system = SYSTEMS["transformer"] | {"tokenization": {"protect": "b"}, "memory": True}
    _, results = experiment(scratch / "localised", systems={"baseline": system})
    pack_model("localised", results.model("baseline"))


def run_first_release(folder, systems, *stop):
    """Write a project and run it with the first release. `stop` is a system and a step."""
    code, here = folder.with_name("code"), Path(__file__).parent
    if not code.exists():
        git = ["git", "archive", "--output", code.with_suffix(".tar"), FIRST_RELEASE]
        subprocess.run(git, cwd=here.parents[1], check=True)
        shutil.unpack_archive(code.with_suffix(".tar"), code, filter="data")
    config = write_project(folder, systems=systems)
    subprocess.run(
        [sys.executable, here / "first_release.py", config, *map(str, stop)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(code)},
        check=True,
    )
    return folder


def pack_interrupted(scratch):
    """A project that the first release left unfinished, and the weights that it would reach."""
    whole = run_first_release(scratch / "whole", INTERRUPTED_SYSTEMS)
    project = run_first_release(scratch / "project", INTERRUPTED_SYSTEMS, "stopped", STOPPED_AT)
    (weights,) = whole.glob("results/.store/train/*/weights.6.safetensors")
    shutil.copyfile(weights, project / "expected.safetensors")
    write_archive(INTERRUPTED, project, ["**/*"])


def pack_export(scratch):
    """A CTranslate2 export of the first release, beside the model that it was made from."""
    system = SYSTEMS["transformer"] | {"export": {"ctranslate2": "float32"}}
    project = run_first_release(scratch / "exported", {"baseline": system})
    write_archive(EXPORT, project / "results/baseline", ["model/*", "ctranslate2/*"])


def main(scratch):
    if not INTERRUPTED.exists():
        pack_interrupted(scratch)
    if not EXPORT.exists():
        pack_export(scratch)
    pack_localised(scratch)
    _, results = experiment(scratch / "models", systems=SYSTEMS)
    for name in MODELS:
        pack_model(name, results.model(name))

    files, many = {"source": "en", "target": "{target}"}, {"source": "en", "target": ["de", "fr"]}
    data = {"train": files, "dev": files, "exclude": []}
    _, results = experiment(
        scratch / "many",
        languages=many,
        data=data,
        **SYSTEMS["transformer"] | {"model": SETTINGS["model"] | _TRANSFORMER},
    )
    pack_model("multilingual", results.model("baseline"))

    public = build("t5", scratch / "t5", [line for pair in PAIRS for line in pair]).folder
    _, results = experiment(scratch / "tuned", start=str(public), model={}, subwords={})
    pack_model("huggingface", results.model("baseline"))

    _, results = experiment(scratch / "one", systems={"baseline": SYSTEMS["recurrent"]})
    of_a_training = ("state/*/*/[cw]*[ts]", "train/*/kept.json", "subwords/*/text.json")
    pack("training", results.root, *of_a_training)
    pack("data", results.root, "clean/*/[!j]*", "binarize/*/[!j]*")
    kinds = ("*.json", "runs/*", "journals/*", "s[ce]*/*/scores.json", "score/*/job.json")
    pack("records", results.output, *(f".store/{kind}" for kind in kinds))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
