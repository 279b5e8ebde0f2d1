"""nmt and Marian, each trained from raw Multi30k with the recipe that is fastest to 35 BLEU."""

import signal
import time
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import experiment
from benchmarks.corpus import prepare_raw
from benchmarks.marian import Marian
from nmt.models.folder import TranslationModel
from nmt.models.weights import load_weights
from nmt.plan.plan import Plan
from nmt.training.outcome import Trained

# docs/benchmarks.md lists the other recipes that were tried for each toolkit.
NMT_RECIPE = {
    "subwords": {"size": 8000},
    "model": {"preset": "compact", "dropout": 0},
    "methods": {"sampled_softmax": True},
    "training": {"epochs": 2, "warmup_steps": 40, "precision": "float32"},
    # Like Marian, it only saves its weights on the way.
    "validation": {"every": "off"},
    "checkpoints": {"keep_every": "0.25 epochs", "keep_last": "all"},
}
# The moving average of the weights takes the place of the linear annealing that Marian lacks. It
# saves about once an epoch.
MARIAN_RECIPE = """--enc-depth 2 --dec-depth 2 --transformer-depth-scaling
    --transformer-dropout 0 --mini-batch-words 1024 --learn-rate 0.003 --lr-warmup 200
    --lr-decay-inv-sqrt 400 --optimizer-params 0.9 0.98 1e-9 --exponential-smoothing 0.001
    --save-freq 430 --disp-freq 430"""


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
    model, checkpoints = TranslationModel.load(store.model("baseline")), []
    for step in sorted(trained.candidates["last"]):
        model.network.load_state_dict(load_weights(trained.weights(step)))
        model.save(saved := folder / f"step{step}")
        checkpoints.append(Checkpoint(trained.weights(step).stat().st_mtime - began, saved))
    return checkpoints


def train_marian(
    marian: Marian, multi30k: Path, folder: Path, epochs: int
) -> Generator[Checkpoint, None, None]:
    """Marian and its clock stand still while the caller has a checkpoint.

    Its text is prepared by nmt's stages, without the DAG, and it spends no time validating.
    """
    began, seen = time.time(), set[Path]()
    trainer = marian.train(
        prepare_raw(multi30k, folder), folder, f"{MARIAN_RECIPE} --after {epochs}e"
    )
    try:
        is_running = True
        while is_running:
            is_running = trainer.poll() is None
            written = set(folder.glob("model.iter*.npz")) - seen
            time.sleep(1)  # which is ample to finish them
            for path in written:
                seen.add(path)
                trainer.send_signal(signal.SIGSTOP)
                stopped = time.time()
                yield Checkpoint(path.stat().st_mtime - began, path)
                began += time.time() - stopped
                trainer.send_signal(signal.SIGCONT)
        if trainer.returncode:
            raise SystemExit(f"Marian failed. See {folder / 'train.log'}.")
    finally:
        trainer.kill()
