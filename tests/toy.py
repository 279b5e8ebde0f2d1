"""The toy corpus at each stage, and models small enough for tests."""

import torch

from nmt.corpus.lines import read_lines
from nmt.corpus.stored import StoredCorpus
from nmt.models.transformer import Transformer, TransformerShape
from nmt.plan.store import Store
from nmt.settings.data import Languages
from nmt.settings.loading import merge
from nmt.settings.text import Subwords, Tokenization
from nmt.stages import binarize, subwords, tokenize
from nmt.stages.context import Context
from nmt.tracking.journal import Journal
from nmt.training.spec import TrainingSpec

SMALL = {
    "model": {"encoder_layers": 1, "decoder_layers": 1, "width": 16, "feed_forward": 32},
    "training": {"steps": 12, "batch_tokens": 600, "log_every": 2, "device": "cpu"},
    "validation": {"every": 5},
}
LEARNS = {
    "model": {"width": 48, "feed_forward": 96, "dropout": 0.0},
    "training": {"steps": 250, "batch_tokens": 400, "learning_rate": 0.01},
    "validation": {"every": 125},
}


def context(folder):
    """For calling a stage directly."""
    folder.mkdir(parents=True)
    return Context("key", folder, Store(folder.parent), Journal(folder.with_suffix(".jsonl")))


def store_rows(folder, rows, sides=("source", "target")):
    folder.mkdir(parents=True)
    StoredCorpus.write(folder, sides, rows)
    return folder


def recorded(journal, kind="metrics"):
    return {k: v for r in journal.read() if r["kind"] == kind for k, v in r["values"].items()}


def notices(journal):
    return "\n".join(
        r["text"] for r in journal.read() if r["kind"] in ("notice", "alarm", "failure")
    )


def random_network(vocabulary_size=12, seed=0, **shape):
    torch.manual_seed(seed)
    shape = {"encoder_layers": 2, "decoder_layers": 2, "width": 16, "feed_forward": 24} | shape
    network = Transformer(TransformerShape(vocabulary_size, heads=2, **shape))
    with torch.no_grad():  # so that no bias or gain can be forgotten unnoticed
        for parameter in network.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return network.eval()


class Prepared:
    def __init__(self, folder):
        self.folder = folder
        self.train, self.dev = (
            store_rows(
                folder / name,
                zip(*(read_lines(folder / f"{name}.{c}") for c in ("en", "de")), strict=True),
            )
            for name in ("train", "dev")
        )
        self.tokenized, self.text, self.binarized = (folder / n for n in ("tok", "text", "ids"))
        how = Languages(source="en", target="de"), Tokenization()
        tokenize.run(context(self.tokenized), self.train, *how)
        subwords.run(context(self.text), [self.tokenized], *how, Subwords(size=500))
        binarize.run(context(self.binarized), self.tokenized, self.text)

    def spec(self, folder, run="run", **changes):
        """Runs with the same folder and another name are of one lineage."""
        (folder / run).mkdir(parents=True, exist_ok=True)
        return TrainingSpec(
            corpora=[{"binarized": [self.binarized]}],
            dev=self.dev,
            text=self.text,
            output=folder / run,
            state=folder / "state" / run,
            journal=folder / f"{run}.jsonl",
            **merge(SMALL, changes),
        )
