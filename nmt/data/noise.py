"""Word-level noise, for noised back-translation and for denoising."""

import numpy as np

from nmt.settings.backtranslation import Noise
from nmt.text.vocabulary import BLANK


def add_noise(words: list[list[int]], noise: Noise, rng: np.random.Generator) -> list[int]:
    """Shuffle, drop and blank words, where a word is a list of ids. At least one stays intact."""
    if not words:
        return []
    order = np.argsort(np.arange(len(words)) + rng.uniform(0, noise.shuffle, len(words)))
    dropped = rng.random(len(words)) < noise.drop
    blanked = rng.random(len(words)) < noise.blank
    if (dropped | blanked).all():
        survivor = rng.integers(len(words))
        dropped[survivor] = blanked[survivor] = False
    return [i for w in order if not dropped[w] for i in ([BLANK] if blanked[w] else words[w])]
