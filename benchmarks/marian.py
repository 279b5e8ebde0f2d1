"""Marian, from PyPI, with the width of `tiny` and the same tokens as nmt.

Each token is written as its id, which leaves Marian nothing to segment or escape.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.corpus import Prepared
from benchmarks.machine import CORES
from benchmarks.timing import Measurement, measure
from nmt.data.binarized import SIDES, read_binarized
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import EOS, UNK

VERSION = "1.12.42"
_NEEDS = ["sentencepiece", "pyyaml", "tqdm", "requests", "portalocker", "huggingface_hub"]
_TARGET_TOKENS = re.compile(r"Cost \S+ \* ([\d,]+) @")  # since the report before
_TRAIN = """train --type transformer --model model.npz
    --train-sets train.source train.target --vocabs vocab.yml vocab.yml --max-length 100
    --dim-emb 128 --transformer-dim-ffn 256 --transformer-heads 4
    --transformer-ffn-activation relu --tied-embeddings-all --label-smoothing 0.1 --clip-norm 0
    --cost-type ce-sum --mini-batch 64 --maxi-batch 1000 --seed 1 --sync-sgd --workspace 1024"""
_TIMED = """--enc-depth 4 --dec-depth 4 --transformer-dropout 0.3 --learn-rate 0.002
    --lr-warmup 200 --mini-batch-words 4096 --disp-freq 2"""
_DECODE = """decode --vocabs vocab.yml vocab.yml --beam-size 5 --normalize 1 --max-length-factor 2
    --mini-batch 32 --maxi-batch 1000 --maxi-batch-sort src --quiet --quiet-translation"""
# Marian runs one single-threaded worker for each of --cpu-threads.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PYTHONUNBUFFERED": "1",
}


class Marian:
    def __init__(self, cache: Path, threads: int = CORES) -> None:
        """Install it into an environment of its own under `cache`, unless it is there."""
        venv = cache.absolute() / f"pymarian-{VERSION}"
        self._python, self._threads = venv / "bin" / "python", threads
        if not (venv / "ready").exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
            for names in (_NEEDS, ["--no-deps", f"pymarian=={VERSION}"]):
                install = [str(self._python), "-m", "pip", "install", "--quiet", *names]
                subprocess.run(install, check=True)
            (venv / "ready").touch()

    def train(self, data: Prepared, folder: Path, recipe: str) -> subprocess.Popen[bytes]:
        """Start a training in `folder`, which gets its log and its models."""
        for side, sentences in zip(SIDES, read_binarized(data.binarized), strict=True):
            _write_ids(folder / f"train.{side}", (sentences[i] for i in range(len(sentences))))
        size = len(TextPipeline.load(data.text).target.vocabulary)
        words = ["</s>", "<unk>", *(str(i) for i in range(size) if i not in (EOS, UNK))]
        entries = (f"{json.dumps(word)}: {i}\n" for i, word in enumerate(words))
        (folder / "vocab.yml").write_text("".join(entries))
        return self._start(f"{_TRAIN} {recipe}", folder, "train.log")

    def time_training(self, data: Prepared, seconds: float) -> Measurement:
        with tempfile.TemporaryDirectory() as scratch:
            log = Path(scratch, "train.log")

            def tokens() -> int:
                reports = _TARGET_TOKENS.findall(log.read_text(errors="replace"))
                return sum(int(count.replace(",", "")) for count in reports)

            return measure(self.train(data, Path(scratch), _TIMED), log, tokens, seconds)

    def translate(self, model: Path, sources: Sequence[Sequence[int]]) -> list[list[int]]:
        """With a beam of 5. The model lies in the folder that it was trained in."""
        folder = model.parent
        _write_ids(folder / "input", sources)
        options = f"{_DECODE} --models {model.name} --input input --output output"
        if self._start(options, folder, "decode.log").wait():
            raise SystemExit(f"Marian failed. See {folder / 'decode.log'}.")
        lines = (folder / "output").read_text().splitlines()
        return [[int(word) for word in line.split()] for line in lines]

    def _start(self, options: str, folder: Path, log_name: str) -> subprocess.Popen[bytes]:
        command = [str(self._python), "-m", "pymarian", *options.split()]
        with (folder / log_name).open("wb") as log:
            return subprocess.Popen(
                [*command, "--cpu-threads", str(self._threads)],
                cwd=folder,
                env=os.environ | _ENVIRONMENT,
                stdout=log,
                stderr=log,
            )


def _write_ids(path: Path, sentences: Iterable[Iterable[object]]) -> None:
    path.write_text("".join(" ".join(map(str, ids)) + "\n" for ids in sentences))
