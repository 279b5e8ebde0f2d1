"""Copy the results out of the store, under the names that people read."""

import shutil
from pathlib import Path

from pydantic import BaseModel

from nmt.scoring.table import SELECTED, ScoreRow, write_scores
from nmt.settings.data import DEV
from nmt.stages.context import FORMAT, MODEL, SCORES, TRANSLATION, Context
from nmt.storage import read_json, remove, replacing, write_json


class Outcome(BaseModel):
    system: str
    seed: int
    selection: Path
    translations: dict[str, Path]
    scores: dict[str, Path]
    other_scores: dict[str, dict[str, Path]]
    """By checkpoint and set."""
    validations: Path | None


def run(job: Context, outcomes: list[Outcome]) -> None:
    store = job.store
    # The readable names can show one plan only, so no other counts as published any more.
    remove(store.result("publish", job.key).parent)

    files = {}
    for outcome in outcomes:
        if outcome.seed == outcomes[0].seed:
            model = outcome.selection / MODEL
            for file in filter(Path.is_file, model.rglob("*")):
                files[store.model(outcome.system) / file.relative_to(model)] = file
            for file in outcome.validations.iterdir() if outcome.validations else ():
                files[store.validations(outcome.system) / file.name] = file
            for name, folder in outcome.translations.items():
                files[store.translation(outcome.system, name)] = folder / TRANSLATION
    # File by file, since users keep things of their own beside them. Copies, not links, so that
    # nothing done to them can reach the store.
    for path, original in files.items():
        with replacing(path) as draft:
            shutil.copyfile(original, draft)
    _retire_others(job, set(files))
    write_scores(store.scores, (row for outcome in outcomes for row in _rows(outcome)))


def _retire_others(job: Context, current: set[Path]) -> None:
    """Remove a current system's outdated files. A former system's model may be in use: keep it."""
    record = job.store.root / "published.json"
    earlier = set(map(Path, read_json(record, FORMAT)["files"])) if record.exists() else set()

    def system_of(path: Path) -> str:
        return path.relative_to(job.store.output).parts[0]

    systems = set(map(system_of, current))
    kept = {path for path in earlier if system_of(path) not in systems and path.exists()}
    for path in earlier - current - kept:
        remove(path)
    for folder in sorted(set(map(system_of, kept))):
        job.journal.notice(f"{folder}/ is left from a system that the experiment no longer has.")
    write_json(record, {"files": sorted(map(str, current | kept))}, FORMAT)


def _rows(outcome: Outcome) -> list[ScoreRow]:
    scored = [(SELECTED, *entry) for entry in outcome.scores.items()]
    scored += [(c, *entry) for c, sets in outcome.other_scores.items() for entry in sets.items()]
    return [
        {"system": outcome.system, "seed": outcome.seed, "checkpoint": checkpoint, "test_set": name}
        | score
        for checkpoint, name, folder in (*scored, (SELECTED, DEV, outcome.selection))
        for score in read_json(folder / SCORES, FORMAT)["scores"]
    ]
