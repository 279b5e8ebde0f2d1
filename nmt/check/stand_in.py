"""Random stand-in data with the sizes of the real data, for measuring speed and memory."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nmt.check.sizing import CorpusSize
from nmt.corpus.stored import StoredCorpus
from nmt.data.binarized import read_binarized, write_binarized
from nmt.plan.arguments import text as arguments
from nmt.plan.jobs import Job
from nmt.settings.text import Subwords, Tokenization
from nmt.stages.subwords import auto_size
from nmt.text.codec import Codec
from nmt.text.pipeline import TextPipeline
from nmt.text.subwords import WORD_START, Words
from nmt.text.vocabulary import Vocabulary

_BYTES_IN_A_TOKEN = {"bpe": 4.5, "unigram": 4.5, "word": 6.0, "character": 1.0}
_MOST_PAIRS = 50_000
_DEV_PAIRS = 8


def vocabulary_method(text: Job) -> str:
    """The subword method of the job that makes a vocabulary. An inherited one counts as BPE."""
    if text.stage != "subwords":
        return "bpe"
    tokenization = Tokenization(**text.arguments["tokenization"])
    return Subwords(**text.arguments["subwords"]).method_for(tokenization)


def vocabulary_size(subwords: Job, pairs: int) -> int:
    return subwords.arguments["subwords"]["size"] or auto_size(vocabulary_method(subwords), pairs)


def estimate_tokens(corpora: Sequence[CorpusSize], method: str, side: int) -> int:
    """Estimate the number of tokens on one side (0 is the source, 1 the target), including EOS."""
    total = 0.0
    for corpus in filter(lambda corpus: corpus.sample, corpora):
        mean_bytes = sum(pair[side] for pair in corpus.sample) / len(corpus.sample)
        total += corpus.pairs * (mean_bytes / _BYTES_IN_A_TOKEN[method] + 1)
    return round(total)


def write_vocabulary(folder: Path, subwords: Job, pairs: int) -> None:
    """Save a vocabulary of made-up words, as large as the one that the job would learn."""
    size = vocabulary_size(subwords, pairs) + 256 * (vocabulary_method(subwords) != "word")
    words = [f"{WORD_START}w{number}" for number in range(size)]
    given = subwords.given(arguments.Subwords)
    source, target = (
        Codec(codes[0], "none", Words(), Vocabulary.from_pieces(words))
        for codes in (given.languages.source, given.languages.target)
    )
    text = TextPipeline(source, target)
    if given.multilingual:
        text = TextPipeline.multilingual(source, given.languages)
    elif given.subwords.joint:
        text = TextPipeline.joint(source, target.language)
    folder.mkdir(parents=True)
    text.save(folder)


def write_pairs(
    folder: Path, corpora: Sequence[CorpusSize], method: str, text: TextPipeline
) -> None:
    """Save pairs of random tokens, with lengths drawn from the samples of the corpora."""
    random, total = np.random.default_rng(0), sum(corpus.pairs for corpus in corpora)

    def sentence(size: int, codec: Codec) -> list[int]:
        length, table = math.ceil(size / _BYTES_IN_A_TOKEN[method]), codec.vocabulary
        end = min(table.language_tags.values(), default=len(table))  # the tags come last
        return random.integers(table.reserved, end, length).tolist()

    pairs = (
        (sentence(source, text.source), sentence(target, text.target))
        for corpus in corpora
        for source, target in random.choice(
            corpus.sample, math.ceil(corpus.pairs * min(1, _MOST_PAIRS / total))
        )
    )
    folder.mkdir(parents=True)
    write_binarized(folder, pairs, text.largest_vocabulary)


def write_dev(folder: Path, binarized: Path, text: TextPipeline) -> None:
    """Save a few training pairs as the dev set, since validating on the real one is too slow."""
    source, target = read_binarized(binarized)
    rows = (
        (text.source.decode(source[i].tolist()), text.target.decode(target[i].tolist()))
        for i in range(min(_DEV_PAIRS, len(source)))
    )
    folder.mkdir(parents=True)
    StoredCorpus.write(folder, ["source", "target"], rows)
