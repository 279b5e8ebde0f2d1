"""Denoising autoencoding: reconstructing sentences from noisy copies (Lample et al. 2018)."""

from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from nmt.data.batch import Example
from nmt.data.noise import add_noise
from nmt.data.stream import Transformed
from nmt.settings.backtranslation import Noise
from nmt.settings.methods import Denoising
from nmt.text.pipeline import TextPipeline
from nmt.training.methods import InstallOrder
from nmt.training.methods.monolingual import copy_stream, model_writing
from nmt.training.setup.assembly import Assembly
from nmt.training.update.tasks import Task

INSTALL_ORDER = InstallOrder.STREAMS


def install(parts: Assembly, settings: Denoising) -> None:
    real = [corpus for corpus in parts.spec.corpora if not corpus.synthetic]
    for side in sorted(set(settings.sides)):
        noisy = partial(_noisy, model_writing(parts, side).text, settings.noise)
        texts: dict[str, tuple[list[Path], float | None]] = {}
        if settings.uses_parallel:
            texts["parallel"] = [shard for corpus in real for shard in corpus.binarized], None
        monolingual = parts.spec.monolingual.get(f"denoising.{side}")
        if settings.monolingual and monolingual:
            texts["monolingual"] = monolingual, settings.ratio
        for kind, (folders, ratio) in texts.items():
            name = f"denoising.{kind}.{side}"
            stream = Transformed(
                copy_stream(parts, name, folders, side, ratio), noisy, parts.seed(name)
            )
            parts.tasks[name] = Task(stream, parts.cross_entropy, settings.weight)


def _noisy(text: TextPipeline, noise: Noise, example: Example, rng: Random) -> Example:
    words = text.target.words(np.asarray(example.source).tolist())
    source = add_noise(words, noise, np.random.default_rng(rng.getrandbits(64)))
    return example._replace(source=[*text.tags, *source])
