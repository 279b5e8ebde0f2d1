"""The training corpora, as the pairs of one direction."""

from dataclasses import dataclass
from itertools import accumulate, compress, pairwise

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
    tokens: int
    """Target tokens in an epoch, with EOS."""
    real_pairs: int
    real_tokens: int
    """Target tokens of the corpora that are not synthetic, with EOS and without upsampling."""


def load_data(
    corpora: list[CorpusSpec], reverse: bool, text: TextPipeline, max_length: int, journal: Journal
) -> TrainingData:
    """Open the corpora, leave out long pairs, and mix the rest. `text` is for this direction."""
    shards = [_shards(corpus, reverse, text) for corpus in corpora]
    pairs = Pairs([shard for corpus in shards for shard in corpus])
    ends = accumulate((sum(len(shard.source) for shard in corpus) for corpus in shards), initial=0)
    members = [pairs.fitting(max_length, range(*span)) for span in pairwise(ends)]
    if too_long := len(pairs) - sum(map(len, members)):
        problem = (
            f"{too_long:,} of {len(pairs):,} pairs have more than `training.max_length` "
            f"({max_length}) subwords on a side"
        )
        if too_long == len(pairs):
            raise UserError(f"{problem}. Raise it, or split the text into sentences.")
        journal.notice(f"{problem}, and are left out.")
    journal.params({"too_long_pairs": too_long})

    is_real = [not corpus.synthetic for corpus in corpora]
    real_pairs = sum(map(len, compress(members, is_real)))
    times = [
        corpus.repeat if corpus.share is None else corpus.share * real_pairs / max(1, len(part))
        for corpus, part in zip(corpora, members, strict=True)
    ]
    mixture = Mixture(list(zip(members, times, strict=True)))
    tokens = [pairs.target_tokens(part) for part in members]
    real_tokens = sum(compress(tokens, is_real))
    return TrainingData(pairs, mixture, mixture.total(tokens), real_pairs, real_tokens)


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
