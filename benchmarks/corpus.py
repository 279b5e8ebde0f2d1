"""Corpora for benchmarks, prepared by the product's own stages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from nmt.corpus.lines import read_lines
from nmt.corpus.stored import StoredCorpus
from nmt.data.binarized import SIDES, write_binarized
from nmt.direction import Direction
from nmt.plan.arguments.base import EvaluationText
from nmt.plan.arguments.text import Binarize, Subwords, Tokenize
from nmt.plan.arguments.training import TrainingCorpus
from nmt.plan.store import Store
from nmt.settings import text as settings
from nmt.settings.languages import Languages
from nmt.settings.text import Tokenization
from nmt.stages import binarize, subwords, tokenize
from nmt.stages.context import Context
from nmt.text.codec import Codec
from nmt.text.pipeline import TextPipeline
from nmt.text.subwords import Segmenter
from nmt.text.vocabulary import RESERVED, Vocabulary
from nmt.tracking.journal import Journal

EN_DE = Direction("en", "de")
Rows = Sequence[tuple[str, ...]]


@dataclass(frozen=True)
class Prepared:
    text: Path
    binarized: Path
    dev: Path

    @classmethod
    def within(cls, folder: Path) -> "Prepared":
        return cls(folder / "text", folder / "binarized", folder / "dev")


def raw_set(multi30k: Path, name: str) -> tuple[list[str], list[str]]:
    """The English and the German lines of a set in `task1/raw`."""
    english, german = (multi30k / f"task1/raw/{name}.{code}.gz" for code in ("en", "de"))
    return list(read_lines(english)), list(read_lines(german))


def prepare_raw(multi30k: Path, folder: Path, size: int = 8000) -> Prepared:
    """`size` is the number of subwords."""
    rows, dev = ([*zip(*raw_set(multi30k, name), strict=True)] for name in ("train", "val"))
    return _prepare(rows, dev, folder, Tokenization(), size)


def prepare_tokenized(multi30k: Path, folder: Path, sentences_per_line: int = 1) -> Prepared:
    """Joining captions makes long sentences of them."""

    def pairs(name: str) -> Iterator[tuple[str, ...]]:
        files = [multi30k / f"task1/tok/{name}.lc.norm.tok.{code}" for code in ("en", "de")]
        return zip(*map(read_lines, files), strict=True)

    captions = pairs("train")
    groups = iter(lambda: list(islice(captions, sentences_per_line)), [])
    rows = [tuple(map(" ".join, zip(*group, strict=True))) for group in groups]
    return _prepare(rows, [*pairs("val")], folder, Tokenization(method="none"), 8000)


def generate(folder: Path, pairs: int = 300_000, size: int = 32_000) -> Prepared:
    """Random ids with Zipf's frequencies, in sentences of about 30 subwords as in WMT en-de."""
    rng = np.random.default_rng(0)
    pieces = [f"▁{number}" for number in range(size + 256)]
    table, segmenter = Vocabulary.from_pieces(pieces), Segmenter.learn(["a b"], 16)
    TextPipeline.joint(Codec("en", "none", segmenter, table), "de").save(
        job_in(folder, "text").output
    )
    StoredCorpus.write(job_in(folder, "dev").output, SIDES, [("a", "b")] * 2)

    lengths = rng.lognormal(3.25, 0.55, (pairs, 1)) * rng.lognormal(0, 0.15, (pairs, 2))
    ends = lengths.clip(1, 250).astype(int).cumsum()
    ids = (size ** rng.random(ends[-1])).astype(int) + len(RESERVED)
    sentences = (sentence.tolist() for sentence in np.split(ids, ends[:-1]))
    rows = zip(sentences, sentences, strict=True)
    write_binarized(job_in(folder, "binarized").output, rows, len(table))
    return Prepared.within(folder)


def _prepare(rows: Rows, dev: Rows, folder: Path, how: Tokenization, size: int) -> Prepared:
    StoredCorpus.write(job_in(folder, "train").output, SIDES, rows)
    StoredCorpus.write(job_in(folder, "dev").output, SIDES, dev)
    tokenized, text = folder / "tokenized", folder / "text"
    tokenize.run(
        job_in(folder, "tokenized"),
        Tokenize(corpus=folder / "train", languages=EN_DE, tokenization=how, shard=0, shards=1),
    )
    languages, pieces = Languages.of([EN_DE]), settings.Subwords(size=size)
    subwords.run(
        job_in(folder, "text"),
        Subwords(corpora=[[tokenized]], languages=languages, tokenization=how, subwords=pieces),
    )
    binarize.run(job_in(folder, "binarized"), Binarize(corpus=tokenized, text=text))
    return Prepared.within(folder)


def job_in(folder: Path, name: str) -> Context:
    """What a stage needs to be called directly, with its output in a new folder."""
    (folder / name).mkdir(parents=True)
    return Context(name, folder / name, Store(folder), Journal(None))


def as_corpora(binarized: Path) -> list[TrainingCorpus]:
    return [TrainingCorpus(binarized=[binarized], stored=EN_DE, direction=EN_DE)]


def as_dev(folder: Path) -> list[EvaluationText]:
    return [EvaluationText(folder=folder, stored=EN_DE, direction=EN_DE)]
