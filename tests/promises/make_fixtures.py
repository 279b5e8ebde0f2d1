"""Writes a fixture of each format that has none of its current version.

    python -m tests.promises.make_fixtures

A fixture that was released is never made again: it stands for what users have stored.
"""

import json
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


def current(name):
    return FIXTURES / f"{name}.{'.'.join(map(str, VERSIONS[name]))}.tar.xz"


def experiment(folder, **more):
    folder.mkdir()
    for name, lines in zip(("en", "de"), zip(*PAIRS, strict=True), strict=True):
        (folder / name).write_text("\n".join(lines))
    (folder / "fr").write_text((folder / "de").read_text().upper())
    (folder / "weights").write_text("1\n2\n0.5\n")
    (folder / "my.yaml").write_text(yaml.safe_dump(SETTINGS | more))
    return run_in_process(folder / "my.yaml")


def pack(name, root, *patterns):
    """With no owner, time or path of the machine that made it."""
    if current(name).exists():
        return
    with tarfile.open(current(name), "w:xz") as archive:
        for file in sorted(file for pattern in patterns for file in root.glob(pattern)):
            if file.suffix in (".json", ".jsonl"):
                file.write_text(file.read_text().replace(str(root.parent), "/project"))
            entry = tarfile.TarInfo(str(file.relative_to(root)))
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


def main(scratch):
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
