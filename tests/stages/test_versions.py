"""What each stage makes of a fixed experiment, pinned to the stage's version.

Keys hold versions and not code, so a stage that makes something else under its old version would
leave users with a mix of old and new results. If this test fails by design, raise the version of
the first stage that it names, and record the new results of that stage and those after it.
"""

import hashlib
import json
import os
import re
import shutil
import threading
from contextlib import chdir
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import yaml
from safetensors.numpy import load_file

from nmt.corpus.files import sha256_of
from nmt.corpus.toy import write_toy_corpus
from nmt.models.folder import TranslationModel
from nmt.plan.arguments import STAGES
from nmt.plan.arguments.training import LATEST_RULES
from nmt.plan.store import Store
from nmt.settings.decoding import Decoding
from nmt.stages.__main__ import run_job
from nmt.text.pipeline import TextPipeline
from tests.alignment.documents import WORDS, write_site
from tests.in_process import dag_of, run_in_process
from tests.public.test_comet import write_stand_in
from tests.public.test_systems import outside_project
from tests.public.tiny_encoder import write_encoder
from tests.toy import CYRILLIC, SWITCHES_ON, random_network
from tests.training.runs import run

pytestmark = pytest.mark.lengthy

# The version, a digest of all that is discrete, and the sum of the sizes of all other numbers.
PINNED = {
    "download": (1, "36c9602c", 0.0),
    "read": (2, "90a1bdab", 0.0),
    "split": (1, "f88efd49", 0.0),
    "clean": (2, "0b61a584", 0.0),
    "rescore": (1, "d870e604", 37.05),
    "cross_entropy": (1, "c926d97a", 43.04),
    "fetch_encoder": (1, "3c543efc", 64307.35),
    "align": (1, "06c1d3d2", 38.03),
    "gather": (1, "bbd1bba2", 38.03),
    "similarity": (1, "712f0e9e", 18.56),
    "threshold": (1, "1e0cd968", 0.0),
    "exclude": (1, "ede48c5b", 0.0),
    "tokenize": (2, "d6db25c4", 0.0),
    "subwords": (3, "5f731201", 0),
    "inherit": (1, "32c95815", 0),
    "extend": (1, "ab64b327", 0),
    "binarize": (1, "f0fb3f9f", 156443.0),
    "backtranslate": (1, "e7756f59", 0.0),
    "distill": (1, "7e42fd69", 0.0),
    "synthesize": (1, "b5f967fc", 42702.0),
    "train": (3, "203d0acf", 50534.14),
    "average": (2, "4880249d", 45046.87),
    "select": (1, "3764f5ad", 22654.22),
    "adopt": (1, "ff2b1ec5", 4844.37),
    "ensemble": (1, "592ad354", 10370.86),
    "export": (2, "f47f2cc9", 3.0),
    "translate": (3, "921cdd89", 119.88),
    "overlap": (1, "eb02799d", 0),
    "score": (3, "771bd3f2", 34502.36),
    "publish": (6, "55bc1c4d", 88.91),
    "fetch": (1, "177d09f2", 5347.96),
    "configure": (1, "4ad8f33d", 5350.96),
    "collect": (1, "3e112641", 0.0),
    "call": (1, "e64d4aed", 0.0),
    "measure": (1, "e8e70a0b", 235.0),
    "fetch_comet": (1, "41cbda89", 0.0),
    "comet": (1, "7ec856ba", 156.0),
}
GERMAN = {"languages": {"target": "de"}}
SYSTEMS = {
    "base": GERMAN | {"export": {"ctranslate2": "float32"}},
    "back": {"languages": {"source": "de", "target": "en"}},
    "synthetic": GERMAN
    | {
        "backtranslation": {"monolingual": "web", "system": "back", "method": "noised_beam"}
        | {"shards": 1, "beam": 2},
        "methods": {"distillation": {"teachers": "base", "level": "sequence", "beam": 1}},
        "cleaning": {"dual_cross_entropy": {"forward": "base", "backward": "back", "max_score": 9}},
    },
    "tuned": GERMAN | {"start": "base"},
    "both": GERMAN | {"ensemble": ["base", "tuned"]},
    "outside": GERMAN | {"ensemble": ["model"]},
    "joint": {},
    "grown": {"start": "base"},
}
# These differ with the version of a library, or hold times or hashes of floats.
UNSTABLE = re.compile(
    r"job\.json|.*\.(done|gz|model|pt|bin)|.*config\.json|tokenizer\.json|vocab\.txt"
)


@pytest.fixture(scope="module")
def made(prepared, tmp_path_factory):
    """The files of each stage's results, in an order that does not depend on their keys."""
    folder = tmp_path_factory.mktemp("pinned")
    write_toy_corpus(folder, train=40, held_out=3, monolingual=3)
    (folder / "train.ru").write_text((folder / "train.de").read_text().translate(CYRILLIC))
    network = random_network(len((text := TextPipeline.load(prepared.text)).target.vocabulary))
    shape = {k: v for k, v in vars(network.shape).items() if k not in SWITCHES_ON}
    shape = {"name": "transformer"} | shape
    TranslationModel(shape, network, text, Decoding()).save(folder / "model")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/mono.de"
    pair = {"source": "en", "target": "de"}
    config = {
        "languages": {"source": "en", "target": ["de", "ru"]},
        "data": {
            "train": {"source": "train.en", "target": "train.{target}"},
            "split": {"dev": 3, "test": 0},
            "test": {"source": "test.en", "target": "test.de", "languages": pair},
            "monolingual": {"web": {"target": url, "languages": pair}},
            "checksums": {url: sha256_of(folder / "mono.de")},
        },
        "subwords": {"size": 300},
        "model": {"preset": "tiny", "encoder_layers": 1, "decoder_layers": 1}
        | {"width": 16, "feed_forward": 16},
        "training": {"steps": 2, "optimizer": "sgd", "device": "cpu", "precision": "float32"},
        "validation": {"every": 1, "samples": 0},
        "decoding": {"beam": 2},
        "systems": SYSTEMS,
    }
    (folder / "my.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    plan, store = run_in_process(folder / "my.yaml")
    server.shutdown()
    return files_of(plan, store) | {"publish": [store.scores]}


@pytest.fixture(scope="module")
def made_outside(tiny, tmp_path_factory):
    """The same for the stages of public models, outside systems and heavy metrics."""
    folder = tmp_path_factory.mktemp("outside")
    systems = {
        "vendor": {"translations": {"news": "vendor.de"}},
        "program": {"command": "tr a-z A-Z"},
        "public": {"pretrained": "t5", "scoring": {"metrics": ["bleu"], "commands": None}},
    }
    project = outside_project(folder, **systems)
    words = "awk {print(NF)} {translation}"
    project.change(scoring={"metrics": ["comet"], "commands": {"words": words}})
    for name in ("vendor", "program"):
        project.change(systems={name: {"scoring": {"comet_model": "comet"}}})
    shutil.copytree(tiny("t5").folder, folder / "t5")
    write_stand_in(folder / "comet")
    (program := folder / "comet-score").write_text("#!/bin/sh\nseq 12\n")
    program.chmod(0o755)
    with patch.dict(os.environ, PATH=f"{folder}{os.pathsep}{os.environ['PATH']}"):
        return files_of(*run_in_process(project.config))


@pytest.fixture(scope="module")
def made_of_documents(tmp_path_factory):
    """The same for the stages that use a sentence encoder."""
    folder = tmp_path_factory.mktemp("documents")
    write_site(folder, documents=4, sentences=5)
    write_encoder(folder / "encoder", WORDS)
    site = {"source": "en", "target": "de", "align": {"encoder": "encoder"}}
    plain = site | {"align": {"encoder": "none"}}
    config = {
        "languages": {"source": "en", "target": "de"},
        "data": {"train": {"site": site, "plain": plain}, "split": {"corpora": "site"}},
        "cleaning": {"skip": ["language", "copies"], "similarity": {"encoder": "encoder"}},
        "training": {"device": "cpu"},
    }
    (folder / "my.yaml").write_text(yaml.safe_dump(config))
    dag = dag_of(folder / "my.yaml")
    needed = dag.plan.upstream(k for k, job in dag.plan.jobs.items() if job.stage == "threshold")
    with chdir(dag.store.output):
        for job in (job for job in dag.plan.jobs.values() if job.key in needed):
            assert run_job(job, Store(Path()), threads=1, submitted=False, plan=dag.plan)
    return files_of(dag.plan, dag.store)


def files_of(plan, store):
    files = {}
    for job in sorted(plan.jobs.values(), key=lambda job: job.name):
        found = sorted(store.result(job.stage, job.key).rglob("*"))
        stable = (file for file in found if file.is_file() and not UNSTABLE.fullmatch(file.name))
        files.setdefault(job.stage, []).extend(stable)
    return files


def parts_of(file):
    """A file's discrete content, and the sum of the sizes of its floats."""
    if file.suffix in (".safetensors", ".npy", ".npz"):
        loaded = load_file(file) if file.suffix == ".safetensors" else np.load(file)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        shapes = sorted((name, array.shape) for name, array in arrays.items())
        return str(shapes), sum(float(np.abs(array).sum()) for array in arrays.values())
    if file.suffix not in (".json", ".tsv") and file.name != "score.txt":
        return file.read_bytes().hex(), 0.0
    text = file.read_text()
    if file.suffix == ".json":
        text = re.sub(r'"digests": {.*?}', "", json.dumps(json.loads(text)))
    text, floats = re.sub(r"version:[\d.]+", "", text), r"\d+\.\d+(?:e-\d+)?"
    return re.sub(floats, "", text), sum(map(float, re.findall(floats, text)))


def fingerprint(files):
    parts = [(file.name, *parts_of(file)) for file in files]
    discrete = json.dumps(sorted(part[:2] for part in parts))
    return hashlib.sha256(discrete.encode()).hexdigest()[:8], round(
        sum(part[2] for part in parts), 2
    )


def test_every_stage_makes_what_its_version_stands_for(made, made_outside, made_of_documents):
    made = made_of_documents | made_outside | made
    found = {stage: (STAGES[stage].version, *fingerprint(made[stage])) for stage in STAGES}
    expected = {stage: (*pin[:2], pytest.approx(pin[2], rel=1e-4)) for stage, pin in PINNED.items()}
    assert found == expected, f"PINNED = {found}"


@pytest.mark.parametrize(("rules", "expected"), [(1, 6.5442), (LATEST_RULES, 5.4480)])
def test_a_training_with_the_default_recipe_is_what_its_version_stands_for(
    prepared, tmp_path, rules, expected
):
    loss = run(prepared.spec(tmp_path, auto_rules=rules)).curves["validation/loss", 12]
    assert (STAGES["train"].version, loss) == (3, pytest.approx(expected, abs=1e-3))
