"""Generating the result files that a run publishes: score tables, the report and model cards."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nmt.plan.arguments.evaluation import Outcome
from nmt.plan.plan import Plan, Run
from nmt.plan.store import FORMAT, SCORES, Store
from nmt.report import tsv
from nmt.report.card import Card
from nmt.report.experiment import ExperimentResults
from nmt.report.latex import latex
from nmt.report.markdown import markdown
from nmt.report.summary import summary
from nmt.scoring.table import SELECTED
from nmt.settings.data import DEV
from nmt.storage import read_json


@dataclass(frozen=True)
class WriteUp:
    files: dict[Path, str]
    """The text of each file, by the path at which it is published."""
    verdicts: list[dict[str, Any]]
    """The rows of `comparison.tsv`, for MLflow."""


def write_up(store: Store, plan: Plan, outcomes: list[Outcome], baseline: str) -> WriteUp:
    """Generate the text of every result file from the store. The caller writes the files."""
    findings, files = ExperimentResults(store, plan, baseline), {}
    by_run = [tsv.table_of(_score_rows(outcome), tsv.SCORES) for outcome in outcomes]
    for outcome, run, scores in zip(outcomes, plan.runs, by_run, strict=True):
        if outcome.selection and outcome.seed == outcomes[0].seed:
            card = _card(findings, run, outcome, scores)
            files[store.model(outcome.folder) / "README.md"] = card.markdown()
            if outcome.export:
                files[store.export(outcome.folder) / "README.md"] = card.markdown(exported=True)
    page, scores = findings.page(), pd.concat(by_run, ignore_index=True)
    verdicts = pd.concat([comparison.table for comparison in page.comparisons], ignore_index=True)
    files |= {
        store.scores: tsv.as_tsv(scores),
        store.comparison.with_suffix(".tsv"): tsv.as_tsv(verdicts),
        store.comparison.with_suffix(".md"): markdown(page.comparisons),
        store.comparison.with_suffix(".tex"): latex(page.comparisons),
        store.report: page.html(),
        store.summary: summary(scores, verdicts, page.comparisons),
    }
    return WriteUp(files, verdicts.to_dict("records"))


def _card(findings: ExperimentResults, run: Run, outcome: Outcome, scores: pd.DataFrame) -> Card:
    histories = findings.histories
    corpora = findings.corpora(folder.name for folder in outcome.translations.values())
    versions = histories[run.train].versions
    return Card(
        run,
        histories.checkpoint(run),
        corpora,
        findings.settings(run),
        scores,
        versions,
        outcome.zero_shot,
        histories[run.train].params.get("public_model"),
    )


def _score_rows(outcome: Outcome) -> Iterator[dict[str, Any]]:
    """Yield one run's rows of `scores.tsv`.

    The dev scores from checkpoint selection come last, each with its candidate as `checkpoint`.
    """
    run = {"system": outcome.system, "seed": outcome.seed}
    scored = [(SELECTED, *entry) for entry in outcome.scores.items()]
    scored += [(c, *entry) for c, sets in outcome.other_scores.items() for entry in sets.items()]
    scored += [(SELECTED, outcome.dev, outcome.selection)] if outcome.selection else []
    for checkpoint, name, folder in scored:
        for score in read_json(folder / SCORES, FORMAT)["scores"]:
            label = f"{DEV}.{score['direction']}" if "direction" in score else name
            yield run | {"checkpoint": checkpoint, "test_set": label} | score
