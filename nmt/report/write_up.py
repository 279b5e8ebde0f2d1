"""The texts that a run publishes about its results: tables, the report and the model cards."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from rich.console import Console

from nmt.plan.plan import Plan, Run
from nmt.plan.store import FORMAT, SCORES, Store
from nmt.report import tables
from nmt.report.card import Card
from nmt.report.experiment import Findings
from nmt.scoring.table import (
    COLUMNS,
    SELECTED,
    ScoreRow,
    overlap_notes,
    summary,
    table_text,
    verdict_notes,
)
from nmt.settings.data import DEV
from nmt.storage import read_json
from nmt.tracking.journal import Journal


class Outcome(BaseModel):
    """Where the results of one system and seed lie in the store."""

    system: str
    seed: int
    selection: Path
    translations: dict[str, Path]
    scores: dict[str, Path]
    other_scores: dict[str, dict[str, Path]]
    """By checkpoint and set."""
    validations: Path | None
    export: Path | None


@dataclass(frozen=True)
class WriteUp:
    files: dict[Path, str]
    """The text of each file, by the path at which it is published."""
    verdicts: list[dict[str, Any]]
    """The rows of `comparison.tsv`, for MLflow."""


def write_up(store: Store, plan: Plan, outcomes: list[Outcome], baseline: str) -> WriteUp:
    """Describe a finished experiment. This reads the store, and writes nothing."""
    findings, files = Findings(store, plan, baseline), {}
    for outcome, planned in zip(outcomes, plan.runs, strict=True):
        if outcome.seed == outcomes[0].seed:
            card = _card(findings, planned, outcome)
            files[store.model(outcome.system) / "README.md"] = card.markdown()
            if outcome.export:
                files[store.export(outcome.system) / "README.md"] = card.markdown(exported=True)
    page, scores = findings.page(), [row for outcome in outcomes for row in _rows(outcome)]
    verdicts = [tables.as_record(result) for c in page.comparisons for result in c.results]
    files |= {
        store.scores: table_text(COLUMNS, scores),
        store.comparison.with_suffix(".tsv"): table_text(list(verdicts[0]), verdicts),
        store.comparison.with_suffix(".md"): tables.markdown(page.comparisons),
        store.comparison.with_suffix(".tex"): tables.latex(page.comparisons),
        store.report: page.html(),
        store.summary: _summary(scores, verdicts),
    }
    return WriteUp(files, verdicts)


def _summary(scores: list[ScoreRow], verdicts: list[ScoreRow]) -> str:
    text = io.StringIO()
    Console(file=text, width=200).print(summary([r | {"seed": str(r["seed"])} for r in scores]))
    notes = verdict_notes(verdicts)
    if notes and len({row["seed"] for row in scores}) == 1:
        notes.append("With one seed, that holds for these models alone. Add `seeds`.")
    notes += [f"Warning: {note}" for note in overlap_notes(scores)]
    return text.getvalue() + "".join(f"{note}\n" for note in notes)


def _card(findings: Findings, planned: Run, outcome: Outcome) -> Card:
    records = Journal(findings.store.journal(planned.train)).read()
    versions = [record["versions"] for record in records if record["kind"] == "start"]
    latest = versions[-1] if versions else {}
    corpora = findings.corpora(folder.name for folder in outcome.translations.values())
    checkpoint, settings = findings.checkpoint(planned), findings.settings(planned)
    return Card(planned, checkpoint, corpora, settings, _rows(outcome), latest)


def _rows(outcome: Outcome) -> list[ScoreRow]:
    scored = [(SELECTED, *entry) for entry in outcome.scores.items()]
    scored += [(c, *entry) for c, sets in outcome.other_scores.items() for entry in sets.items()]
    return [
        {"system": outcome.system, "seed": outcome.seed, "checkpoint": checkpoint, "test_set": name}
        | score
        for checkpoint, name, folder in (*scored, (SELECTED, DEV, outcome.selection))
        for score in read_json(folder / SCORES, FORMAT)["scores"]
    ]
