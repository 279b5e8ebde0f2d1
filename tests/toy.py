"""The toy corpus at each stage, and models small enough for tests."""

from importlib import import_module

import torch

from nmt.corpus.lines import read_lines
from nmt.corpus.stored import StoredCorpus
from nmt.direction import Direction
from nmt.models.transformer import Transformer, TransformerShape
from nmt.plan.arguments import STAGES
from nmt.plan.store import Store
from nmt.settings.languages import Languages
from nmt.settings.loading import merge
from nmt.stages.context import Context
from nmt.tracking.journal import Journal
from nmt.training.spec import TrainingSpec

EN_DE = Direction("en", "de")
# Makes a third language, in another script, of the toy corpus's German.
CYRILLIC = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzäöüßABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÜ",
    "абцдефгхийклмнопщрстувшжызэёюьАБЦДЕФГХИЙКЛМНОПЩРСТУВШЖЫЗЭЁЮ",
)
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


def run_stage(stage, folder, /, **arguments):
    """Run a stage with its output in a new folder, and return its context."""
    import_module(f"nmt.stages.{stage}").run(job := context(folder), STAGES[stage](**arguments))
    return job


def learn_vocabulary(folder, tokenized, direction=EN_DE, tokenization="moses", **subwords):
    how = {"tokenization": {"method": tokenization}, "subwords": subwords}
    languages = Languages.of([direction])
    return run_stage("subwords", folder, corpora=[[tokenized]], languages=languages, **how)


def held_out(folder, direction=EN_DE, stored=EN_DE):
    return {"folder": folder, "stored": stored, "direction": direction}


def data_of(binarized, dev, direction=EN_DE, stored=EN_DE):
    """The arguments that give a training its corpus and its dev set."""
    corpus = {"binarized": [binarized], "stored": stored, "direction": direction}
    return {"corpora": [corpus], "dev": [held_out(dev, direction, stored)]}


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


SWITCHES_ON = {"rotary": True, "query_key_norm": True, "gated": True}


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
        how = {"languages": EN_DE, "tokenization": {}, "shard": 0, "shards": 1}
        run_stage("tokenize", self.tokenized, corpus=self.train, **how)
        learn_vocabulary(self.text, self.tokenized, size=500)
        run_stage("binarize", self.binarized, corpus=self.tokenized, text=self.text)

    def spec(self, folder, run="run", direction=EN_DE, **changes):
        """Runs with the same folder and another name are of one lineage."""
        (folder / run).mkdir(parents=True, exist_ok=True)
        return TrainingSpec(
            **data_of(self.binarized, self.dev, direction),
            text=self.text,
            output=folder / run,
            state=folder / "state" / run,
            journal=folder / f"{run}.jsonl",
            **merge(SMALL, changes),
        )
