"""Streams of monolingual text, for the methods that train on it."""

from pathlib import Path

from nmt.corpus.sampling import lines_for
from nmt.data.binarized import read_binarized
from nmt.data.mixture import FixedSample, Mixture
from nmt.data.pairs import BinarizedCorpus, Pairs
from nmt.data.stream import Stream
from nmt.direction import SIDES
from nmt.errors import UserError
from nmt.models.folder import TranslationModel
from nmt.training.setup.assembly import Assembly


def model_writing(parts: Assembly, side: str) -> TranslationModel:
    """The model, set to translate into the language on this `side` of the binarized corpora."""
    stored = parts.spec.dev[0].stored
    return parts.model.for_direction(stored if side == "target" else stored.opposite)


def copy_stream(
    parts: Assembly, name: str, folders: list[Path], side: str, ratio: float | None = None
) -> Stream:
    """A stream in which each sentence is both source and target. A method then alters the source.

    Sources have no language tag yet, and are not reversed even if the model writes right to left.
    With `ratio`, the stream is a fixed sample of up to that many lines for each real training pair.
    """
    backwards = parts.model.text.target.right_to_left
    texts = (read_binarized(folder)[SIDES.index(side)] for folder in folders)
    pairs = Pairs([BinarizedCorpus(text, text, right_to_left=backwards) for text in texts])
    max_length = parts.spec.training.max_length
    mixture: Mixture
    if ratio:
        size = lines_for(ratio, parts.data.real_pairs)
        mixture = FixedSample(pairs, max_length, size, parts.seed(name))
    else:
        mixture = Mixture([(pairs.fitting(max_length), 1)])
    if not mixture:
        raise UserError(
            f"`methods.{name}` has no lines to train on. If you set the method's `ratio`, raise "
            "it. Otherwise check that its text has lines within `training.max_length`."
        )
    parts.journal.params({f"lines.{name}": len(mixture)})
    return parts.stream(name, pairs, mixture)
