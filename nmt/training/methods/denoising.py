"""Rebuilding sentences from noisy copies (Lample et al. 2018)."""

from functools import partial
from random import Random

import numpy as np

from nmt.data.batch import Example
from nmt.data.noise import add_noise
from nmt.data.stream import Transformed
from nmt.settings.backtranslation import Noise
from nmt.settings.methods import Denoising
from nmt.text.pipeline import TextPipeline
from nmt.training.assembly import Assembly
from nmt.training.methods.monolingual import copies, writing
from nmt.training.tasks import Task


def install(parts: Assembly, settings: Denoising) -> None:
    real = [
        shard for corpus in parts.spec.corpora if not corpus.synthetic for shard in corpus.binarized
    ]
    for side in sorted(set(settings.sides)):
        texts = {
            "parallel": real if settings.uses_parallel else [],
            "monolingual": parts.spec.monolingual.get(f"denoising.{side}", [])
            if settings.monolingual
            else [],
        }
        noisy = partial(_noisy, writing(parts, side).text, settings.noise)
        for kind in filter(texts.__getitem__, texts):
            name, ratio = (
                f"denoising.{kind}.{side}",
                settings.ratio if kind == "monolingual" else None,
            )
            stream = Transformed(
                copies(parts, name, texts[kind], side, ratio), noisy, parts.seed(name)
            )
            parts.tasks[name] = Task(stream, parts.cross_entropy, settings.weight)


def _noisy(text: TextPipeline, noise: Noise, example: Example, rng: Random) -> Example:
    words = text.target.words(np.asarray(example.source).tolist())
    source = add_noise(words, noise, np.random.default_rng(rng.getrandbits(64)))
    return example._replace(source=[*text.tags, *source])
