"""The training corpora, as the pairs of one direction."""

from dataclasses import dataclass

import numpy as np

from nmt.data.binarized import read_binarized, read_weights
from nmt.data.mixture import Mixture
from nmt.data.pairs import Corpus, Pairs
from nmt.errors import UserError
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import BACKTRANSLATED
from nmt.tracking.journal import Journal
from nmt.training.spec import CorpusSpec


@dataclass(frozen=True)
class TrainingData:
    pairs: Pairs
    mixture: Mixture
    real_pairs: int
    real_tokens: int
    """On the target side, with EOS, and without upsampling."""

    @property
    def tokens(self) -> int:
        """On the target side, in an epoch."""
        return self.mixture.total(self.pairs.target_lengths)


def load_data(
    corpora: list[CorpusSpec], reverse: bool, text: TextPipeline, max_length: int, journal: Journal
) -> TrainingData:
    """`text` is the pipeline of this direction."""
    shards = [_shards(corpus, reverse, text) for corpus in corpora]
    pairs = Pairs([shard for corpus in shards for shard in corpus])
    fits = pairs.fitting(max_length)
    if too_long := int((~fits).sum()):
        problem = (
            f"{too_long:,} of {len(pairs):,} pairs have more than `training.max_length` "
            f"({max_length}) subwords on a side"
        )
        if too_long == len(pairs):
            raise UserError(f"{problem}. Raise it, or split the text into sentences.")
        journal.notice(f"{problem}, and are left out.")
    journal.params({"too_long_pairs": too_long})

    ends = np.cumsum([sum(len(shard.source) for shard in corpus) for corpus in shards])
    members = [
        part[fits[part]] for part in np.split(np.arange(len(pairs), dtype=np.uint32), ends[:-1])
    ]
    real = [part for part, corpus in zip(members, corpora, strict=True) if not corpus.synthetic]
    real_pairs = sum(map(len, real))
    times = [
        corpus.repeat if corpus.share is None else corpus.share * real_pairs / max(1, len(part))
        for corpus, part in zip(corpora, members, strict=True)
    ]
    mixture = Mixture(list(zip(members, times, strict=True)))
    return TrainingData(
        pairs, mixture, real_pairs, sum(int(pairs.target_lengths[part].sum()) for part in real)
    )


def _shards(corpus: CorpusSpec, reverse: bool, text: TextPipeline) -> list[Corpus]:
    tags = (*text.tags, BACKTRANSLATED) if corpus.tagged else text.tags
    shards = []
    for folder in corpus.binarized:
        source, target = read_binarized(folder)[:: -1 if reverse else 1]
        shards.append(
            Corpus(
                source, target, corpus.weight, tags, read_weights(folder), text.target.right_to_left
            )
        )
    return shards
