"""A part of `benchmarks.gpu`: the model of `config/multi30k.yaml`, from raw text to its BLEU.

It calls the pipeline's stages itself, so it needs no Snakemake. Cleaning is left out.
"""

import tempfile
import time
from argparse import Namespace
from pathlib import Path

import yaml
from sacrebleu import corpus_bleu

from benchmarks.corpus import EN_DE, as_corpora, as_dev, job_in, prepare_raw, raw_set
from nmt import Translator
from nmt.errors import UserError
from nmt.hardware import choose_device, tune_process
from nmt.plan.arguments.text import Download
from nmt.plan.arguments.training import Average, Select
from nmt.plan.store import MODEL
from nmt.settings.decoding import Decoding, Scoring
from nmt.settings.model import Model
from nmt.settings.training import Training
from nmt.settings.validation import Averaging
from nmt.stages import average, download, select
from nmt.training.checkpointing.saving import StopRequests
from nmt.training.distributed.workers import Workers
from nmt.training.run import train
from nmt.training.spec import TrainingSpec

_CONFIG = Path(__file__).parents[1] / "config/multi30k.yaml"


def run(given: Namespace) -> None:
    tune_process(None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        multi30k = given.multi30k or _download(folder)
        translator = Translator(_train(multi30k, folder, given), device=given.device)
        for name in ("val", "test_2016_flickr"):
            (sources, references), began = raw_set(multi30k, name), time.monotonic()
            translations = translator.translate(sources)
            speed = len(sources) / (time.monotonic() - began)
            bleu = corpus_bleu(translations, [references]).score
            print(f"{name}: {bleu:.1f} cased BLEU with a beam of 5, at {speed:,.0f} sentences/s")


def _download(folder: Path) -> Path:
    data, raw = yaml.safe_load(_CONFIG.read_text("utf-8"))["data"], folder / "multi30k/task1/raw"
    raw.mkdir(parents=True)
    for name, checksum in data["checksums"].items():
        job = job_in(folder, name)
        try:
            download.run(job, Download(url=f"{data['root']}/{name}", sha256=checksum))
        except UserError:
            raise SystemExit(f"Cannot download {name}. Name a copy with --multi30k.") from None
        (job.output / "file").rename(raw / name)
    return folder / "multi30k"


def _train(multi30k: Path, folder: Path, given: Namespace) -> Path:
    """Return the folder of the model that is best on dev."""
    data = prepare_raw(multi30k, folder)
    spec = TrainingSpec(
        corpora=as_corpora(data.binarized),
        dev=as_dev(data.dev),
        text=data.text,
        model=Model(preset="tiny"),
        training=Training(epochs=given.epochs, device=given.device),
        output=job_in(folder, "trained").output,
        state=folder / "state/run",
        journal=folder / "journal",
    )
    began = time.monotonic()
    train(spec, Workers(device=choose_device(given.device)), StopRequests())
    print(f"{given.epochs:g} epochs with their validations: {time.monotonic() - began:.0f} s")
    candidates, selected = job_in(folder, "candidates"), job_in(folder, "selected")
    average.run(candidates, Average(trained=spec.output, averaging=Averaging()))
    choosing = Select(
        candidates=candidates.output,
        dev=spec.dev,
        trained=EN_DE,
        decoding=Decoding(),
        scoring=Scoring(),
        metric="bleu",
        device=given.device,
    )
    select.run(selected, choosing)
    return selected.output / MODEL
