"""The model card: a model folder's README, with its scores, training data and settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from nmt.plan.plan import Run
from nmt.report.figures import count_text, score_text
from nmt.report.markdown import escaped, markdown_table
from nmt.scoring.table import EXPORTED, SELECTED
from nmt.settings.languages import Languages


@dataclass(frozen=True)
class CorpusSummary:
    name: str
    files: list[tuple[str, str]]
    """The name and SHA-256 of each file."""
    counts: list[int | None]
    """[lines read], or for cleaned text [lines read, lines kept]. An unknown count is None."""


@dataclass(frozen=True)
class Card:
    run: Run
    checkpoint: str | None
    corpora: list[CorpusSummary]
    settings: dict[str, Any]
    scores: pd.DataFrame
    """The run's rows of `scores.tsv`."""
    versions: dict[str, str]
    zero_shot: Sequence[str] = ()
    """The test sets whose direction had no training pairs."""
    public_model: str | None = None
    """The name and revision of the Hugging Face model that this model derives from."""

    def markdown(self, exported: bool = False) -> str:
        sections: dict[str, list[Any]] = {
            "Scores": [*self._scores(EXPORTED if exported else SELECTED)],
            "Data": [*self._data()],
            "Settings": [("Setting", "Value"), *self.settings.items()],
            "Versions": [("Package", "Version"), *self.versions.items()],
        }
        about = [f"A translation model made by nmt, with seed {self.run.seed}."]
        if self.public_model:
            about.append(f"It is based on {escaped(self.public_model)}, whose licence applies.")
        if self.checkpoint:
            about.append(
                f"It is the checkpoint `{self.checkpoint}`, which was selected on dev. Its dev "
                "scores are therefore optimistic, and the test sets are the fairer measure."
            )
        if exported:
            weights = self.settings["export.ctranslate2"]
            about.append(
                f"This is its {weights} export to CTranslate2, with the export's own scores."
            )
        head = [
            f"# {escaped(self.run.system)}" + (f" ({EXPORTED})" if exported else ""),
            " ".join([*about, "Expect lower quality on text unlike its training data."]),
            f"```sh\nnmt translate THIS_FOLDER{self._language_options()} < input.txt\n```",
        ]
        tables = (
            f"## {name}\n\n{markdown_table(rows)}" for name, rows in sections.items() if rows[1:]
        )
        return "\n\n".join([*head, *tables]) + "\n"

    def _language_options(self) -> str:
        """`--source` and `--target` for the card's example command, if the model needs them."""
        if not self.settings.get("multilingual"):
            return ""
        sides = {
            side: self.settings[f"languages.{side}"].split(", ") for side in ("source", "target")
        }
        first = Languages(**sides).directions[0]
        return "".join(f" --{s} {getattr(first, s)}" for s, codes in sides.items() if codes[1:])

    def _scores(self, checkpoint: str) -> Iterator[tuple[str, ...]]:
        yield "Set", "Metric", "Score", "Signature"
        for row in self.scores[self.scores.checkpoint == checkpoint].itertuples():
            name = row.test_set + " (zero-shot)" * (row.test_set in self.zero_shot)
            yield name, row.metric, score_text(row.score, row.metric), row.signature

    def _data(self) -> Iterator[tuple[str, ...]]:
        yield "Corpus", "Pairs or lines", "After cleaning", "File", "SHA-256"
        for corpus in self.corpora:
            read, kept, *_ = *map(count_text, corpus.counts), ""
            yield corpus.name, read, kept, *corpus.files[0]
            yield from (("", "", "", *file) for file in corpus.files[1:])
