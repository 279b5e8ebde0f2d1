"""nmt and Marian, each trained from raw Multi30k with the recipe that is fastest to 35 BLEU."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks import experiment
from benchmarks.corpus import prepare_raw
from benchmarks.marian import Marian
from nmt.plan.plan import Plan
from nmt.training.outcome import Trained

NMT_RECIPE = {
    "subwords": {"size": 8000},
    "model": {"preset": "tiny"},
    "training": {"epochs": 4},
}
# Pre-norm, with the moving average of weights in place of the linear annealing that Marian lacks.
MARIAN_RECIPE = """--transformer-preprocess n --transformer-postprocess da
    --transformer-postprocess-top n --transformer-dropout 0.1 --mini-batch-words 2048
    --learn-rate 0.003 --lr-warmup 300 --lr-decay-inv-sqrt 600 --optimizer-params 0.9 0.98 1e-9
    --exponential-smoothing 0.001 --save-freq 110 --disp-freq 110"""


@dataclass(frozen=True)
class Checkpoint:
    seconds: float
    """From raw text until it was on the disk."""
    path: Path


def train_nmt(multi30k: Path, folder: Path) -> list[Checkpoint]:
    """The whole DAG, as a user runs it. Each checkpoint becomes a model folder."""
    began = time.time()
    store = experiment.run(experiment.on_raw_multi30k(multi30k, **NMT_RECIPE), folder)
    trained = Trained.load(store.result("train", Plan.load(store).runs[0].train))
    checkpoints = []
    for step in sorted(trained.candidates["last"]):
        model = shutil.copytree(store.model("baseline"), folder / f"step{step}")
        shutil.copyfile(trained.weights(step), model / "model.safetensors")
        checkpoints.append(Checkpoint(trained.weights(step).stat().st_mtime - began, model))
    return checkpoints


def train_marian(
    marian: Marian, multi30k: Path, folder: Path, epochs: int, recipe: str = MARIAN_RECIPE
) -> list[Checkpoint]:
    """Its text is prepared by nmt's stages, without the DAG, and it spends no time validating."""
    began = time.time()
    data = prepare_raw(multi30k, folder)
    if marian.train(data, folder, f"{recipe} --after {epochs}e").wait():
        raise SystemExit(f"Marian failed. See {folder / 'train.log'}.")
    found = (Checkpoint(path.stat().st_mtime - began, path) for path in folder.glob("model.iter*"))
    return sorted(found, key=lambda checkpoint: checkpoint.seconds)
