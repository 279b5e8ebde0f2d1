"""Copy the results out of the store, under the names that people read."""

import shutil
from pathlib import Path

from pydantic import BaseModel

from nmt.scoring.table import SELECTED, ScoreRow, write_scores
from nmt.settings.data import DEV
from nmt.stages.context import FORMAT, MODEL, SCORES, TRANSLATION, Context
from nmt.storage import read_json, remove, replacing


class Outcome(BaseModel):
    system: str
    seed: int
    selection: Path
    translations: dict[str, Path]
    scores: dict[str, Path]


def run(job: Context, outcomes: list[Outcome], tracked: str) -> None:
    """`tracked` only makes the job's key follow what MLflow has to be told."""
    store = job.store
    # The readable names can show one plan only, so no other counts as published any more.
    remove(store.result("publish", job.key).parent)
    for outcome in outcomes:
        if outcome.seed == outcomes[0].seed:
            # Copies, not links, so that nothing done to them can reach the store.
            with replacing(store.model(outcome.system)) as draft:
                shutil.copytree(outcome.selection / MODEL, draft)
            with replacing(store.translation(outcome.system, DEV).parent) as draft:
                draft.mkdir()
                for name, folder in outcome.translations.items():
                    shutil.copyfile(folder / TRANSLATION, draft / f"{name}.txt")
    write_scores(store.scores, (row for outcome in outcomes for row in _rows(outcome)))


def _rows(outcome: Outcome) -> list[ScoreRow]:
    scored = [*outcome.scores.items(), (DEV, outcome.selection)]
    return [
        {"system": outcome.system, "seed": outcome.seed, "checkpoint": SELECTED, "test_set": name}
        | score
        for name, folder in scored
        for score in read_json(folder / SCORES, FORMAT)["scores"]
    ]
