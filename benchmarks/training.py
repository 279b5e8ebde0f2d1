"""nmt's own training path, started as the `train` stage starts it."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.corpus import Prepared, as_corpora, as_dev
from benchmarks.machine import CORES
from benchmarks.timing import Measurement, measure
from nmt.architectures.base import Preset
from nmt.architectures.transformer import PRESETS
from nmt.data.binarized import read_binarized
from nmt.precision import training_precision
from nmt.settings.model import Model
from nmt.settings.training import Training
from nmt.settings.validation import Validation
from nmt.text.pipeline import TextPipeline
from nmt.tracking.journal import Journal
from nmt.training.spec import TrainingSpec


def on_cpu(preset: Preset, precision: str) -> Training:
    """With `auto` made into the precision that it stands for, to be printed."""
    _, _, width, _, _ = PRESETS[preset]
    chosen: Any = training_precision(precision, torch.device("cpu"), width)
    return Training(batch_tokens=4096, device="cpu", log_every=1, precision=chosen)


def time_training(
    data: Prepared, model: Model, training: Training, seconds: float, validate_every: int = 10**6
) -> Measurement:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        spec = TrainingSpec(
            corpora=as_corpora(data.binarized),
            dev=as_dev(data.dev),
            text=data.text,
            model=model,
            training=training,
            validation=Validation(every=validate_every),
            output=folder,
            state=folder / "state",
            journal=folder / "journal",
        )
        (folder / "spec.json").write_text(spec.model_dump_json())
        command = [sys.executable, "-m", "nmt.training.node", f"{folder}/spec.json", str(CORES)]
        with (folder / "log").open("wb") as log:
            trainer = subprocess.Popen(command, stderr=log)
        journal, offset, count = Journal(spec.journal), 0, 0

        def tokens() -> int:
            nonlocal offset, count
            records, offset = journal.read_from(offset)
            for record in records:
                if record["kind"] == "failure":
                    raise SystemExit(record["text"])
                count = record.get("values", {}).get("train/tokens", count)
            return count

        return measure(trainer, folder / "log", tokens, seconds)


def operations_per_token(data: Prepared, preset: Preset) -> float:
    """What the model's matrix products need for a target token, forward and backward.

    Padding and the optimiser count for nothing.
    """
    encoder, decoder, width, feed_forward, _ = PRESETS[preset]
    vocabulary = len(TextPipeline.load(data.text).target.vocabulary)
    source, target = (side.lengths() + np.float64(1) for side in read_binarized(data.binarized))
    layer = 4 * width**2 + 2 * width * feed_forward
    products = (
        source * (encoder * layer + decoder * 2 * width**2)
        + target * (decoder * (layer + 2 * width**2) + vocabulary * width)
        + 2 * width * (encoder * source**2 + decoder * (target**2 + target * source))
    )
    return float(6 * products.sum() / target.sum())
