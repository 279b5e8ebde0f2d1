"""Opening the training corpora, and deciding how many times each is repeated in an epoch."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, compress, pairwise

from nmt.data.binarized import read_binarized, read_weights
from nmt.data.mixture import Mixture
from nmt.data.pairs import BinarizedCorpus, Pairs
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.plan.arguments.training import TrainingCorpus
from nmt.settings.languages import Multilingual
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import BACKTRANSLATED
from nmt.tracking.journal import Journal


@dataclass(frozen=True)
class TrainingData:
    pairs: Pairs
    mixture: Mixture
    tokens: int
    """Target tokens in an epoch, with EOS."""
    real_pairs: int
    real_tokens: int
    """Target tokens of the corpora that are not synthetic, with EOS and without upsampling."""
    shares: dict[Direction, float]
    """Each direction's share of the pairs in an epoch."""


def load_data(
    corpora: list[TrainingCorpus],
    text: TextPipeline,
    max_length: int,
    journal: Journal,
    multilingual: Multilingual | None = None,
) -> TrainingData:
    """Open the corpora, leave out the pairs that are too long, and mix the rest."""
    shards = [_shards(corpus, text.for_direction(corpus.direction)) for corpus in corpora]
    pairs = Pairs([shard for corpus in shards for shard in corpus])
    ends = accumulate((sum(len(shard.source) for shard in corpus) for corpus in shards), initial=0)
    members = [pairs.fitting(max_length, range(*span)) for span in pairwise(ends)]
    if too_long := len(pairs) - sum(map(len, members)):
        problem = (
            f"{too_long:,} of {len(pairs):,} pairs have more than `training.max_length` "
            f"({max_length}) subwords on a side"
        )
        if too_long == len(pairs):
            raise UserError(f"{problem}. Raise that limit, or split the text into sentences.")
        journal.notice(f"{problem}, and are left out.")
    journal.params({"too_long_pairs": too_long})

    is_real = [not corpus.synthetic for corpus in corpora]
    real_pairs = sum(map(len, compress(members, is_real)))
    times, shares = _times_in_an_epoch(corpora, [*map(len, members)], multilingual)
    mixture = Mixture(list(zip(members, times, strict=True)))
    tokens = [pairs.target_tokens(part) for part in members]
    real_tokens = sum(compress(tokens, is_real))
    return TrainingData(pairs, mixture, mixture.total(tokens), real_pairs, real_tokens, shares)


def _times_in_an_epoch(
    corpora: list[TrainingCorpus], sizes: list[int], multilingual: Multilingual | None
) -> tuple[list[float], dict[Direction, float]]:
    """How many times each corpus is repeated in an epoch, and each direction's share of the epoch.

    Corpora are first mixed within each direction. Temperature sampling then rescales the
    directions, and keeps the size of an epoch the same.
    """
    real, mixed = defaultdict[Direction, int](int), defaultdict[Direction, float](float)
    for corpus, size in zip(corpora, sizes, strict=True):
        real[corpus.direction] += 0 if corpus.synthetic else size
    times = [
        c.repeat if c.share is None else c.share * real[c.direction] / max(1, size)
        for c, size in zip(corpora, sizes, strict=True)
    ]
    for corpus, size, often in zip(corpora, sizes, times, strict=True):
        mixed[corpus.direction] += size * often
    if not multilingual:
        return times, dict.fromkeys(mixed, 1.0)
    if empty := [direction for direction, pairs in mixed.items() if not pairs]:
        raise UserError(f"Every pair of {empty[0]} is longer than `training.max_length`. Raise it.")
    shares = dict(zip(mixed, multilingual.shares([*mixed.values()]), strict=True))
    scales = {d: share * sum(mixed.values()) / mixed[d] for d, share in shares.items()}
    return [often * scales[c.direction] for c, often in zip(corpora, times, strict=True)], shares


def _shards(corpus: TrainingCorpus, text: TextPipeline) -> list[BinarizedCorpus]:
    tags = (*text.tags, BACKTRANSLATED) if corpus.tagged else text.tags
    shards = []
    for folder in corpus.binarized:
        source, target = corpus.direction.arrange(read_binarized(folder), corpus.stored)
        shards.append(
            BinarizedCorpus(
                source, target, corpus.weight, tags, read_weights(folder), text.target.right_to_left
            )
        )
    return shards
