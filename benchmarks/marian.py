"""Marian, from PyPI, training the `tiny` model on the same tokens as nmt."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.corpus import Prepared
from benchmarks.machine import CORES
from benchmarks.timing import Measurement, measure
from nmt.data.binarized import read_binarized
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import EOS, UNK

VERSION = "1.12.42"
_NEEDS = ["sentencepiece", "pyyaml", "tqdm", "requests", "portalocker", "huggingface_hub"]
_TARGET_TOKENS = re.compile(r"Cost \S+ \* ([\d,]+) @")  # since the report before
_TRAIN = f"""-m pymarian train --type transformer --model model.npz
    --train-sets train.source train.target --vocabs vocab.yml vocab.yml --max-length 100
    --enc-depth 4 --dec-depth 4 --dim-emb 128 --transformer-dim-ffn 256 --transformer-heads 4
    --transformer-ffn-activation relu --tied-embeddings-all --transformer-dropout 0.3
    --label-smoothing 0.1 --learn-rate 0.002 --lr-warmup 200 --clip-norm 0
    --cost-type ce-sum --mini-batch-words 4096 --mini-batch 64 --maxi-batch 1000 --seed 1
    --cpu-threads {CORES} --sync-sgd --workspace 1024 --disp-freq 2"""
# Marian runs one single-threaded worker for each of --cpu-threads.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PYTHONUNBUFFERED": "1",
}


def install(cache: Path) -> Path:
    """The Python of an environment that holds Marian, made if need be."""
    venv = cache.absolute() / f"pymarian-{VERSION}"
    python = venv / "bin" / "python"
    if not (venv / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
        for names in (_NEEDS, ["--no-deps", f"pymarian=={VERSION}"]):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *names], check=True)
        (venv / "ready").touch()
    return python


def time_training(python: Path, data: Prepared, seconds: float) -> Measurement:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _write_corpus(data, folder)
        with (folder / "log").open("wb") as log:
            command = [str(python), *_TRAIN.split()]
            trainer = subprocess.Popen(
                command, cwd=folder, env=os.environ | _ENVIRONMENT, stdout=log, stderr=log
            )

        def tokens() -> int:
            reports = _TARGET_TOKENS.findall((folder / "log").read_text(errors="replace"))
            return sum(int(count.replace(",", "")) for count in reports)

        return measure(trainer, tokens, seconds)


def _write_corpus(data: Prepared, folder: Path) -> None:
    """Each token is written as its id, which leaves Marian nothing to segment or escape."""
    for side, sentences in zip(("source", "target"), read_binarized(data.binarized), strict=True):
        lines = (" ".join(map(str, sentences[i])) for i in range(len(sentences)))
        (folder / f"train.{side}").write_text("\n".join(lines) + "\n")
    size = len(TextPipeline.load(data.text).target.vocabulary)
    words = ["</s>", "<unk>", *(str(i) for i in range(size) if i not in (EOS, UNK))]
    (folder / "vocab.yml").write_text(
        "".join(f"{json.dumps(w)}: {i}\n" for i, w in enumerate(words))
    )
