"""Multi30k, prepared by the product's own stages."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nmt.corpus.readers import AlignedText
from nmt.corpus.stored import StoredCorpus
from nmt.plan.store import Store
from nmt.settings.data import Languages
from nmt.settings.text import Subwords, Tokenization
from nmt.stages import binarize, subwords
from nmt.stages.context import Context
from nmt.tracking.journal import Journal


@dataclass(frozen=True)
class Prepared:
    text: Path
    binarized: Path
    dev: Path


def prepare(multi30k: Path, folder: Path, sentences_per_line: int = 1) -> Prepared:
    """`task1/tok` with 8,000 subwords. Joining captions makes long sentences of them."""

    def job(name: str) -> Context:
        (folder / name).mkdir(parents=True)
        return Context(name, folder / name, Store(folder), Journal(None))

    files = [multi30k / f"task1/tok/train.lc.norm.tok.{language}" for language in ("en", "de")]
    captions = iter(AlignedText(files))
    groups = iter(lambda: list(islice(captions, sentences_per_line)), [])
    rows = [tuple(map(" ".join, zip(*group, strict=True))) for group in groups]
    train, sides = job("train").output, ["source", "target"]
    StoredCorpus.write(train, sides, rows)
    StoredCorpus.write(job("dev").output, sides, rows[:2])  # a timing ends before it validates

    how = Languages(source="en", target="de"), Tokenization(method="none"), Subwords(size=8000)
    subwords.run(job("text"), [train], *how)
    binarize.run(job("binarized"), train, folder / "text")
    return Prepared(folder / "text", folder / "binarized", folder / "dev")
