"""Copy the results out of the store, under the names that people read, and compare the systems."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from nmt.plan.plan import Plan, Run
from nmt.plan.store import FORMAT, MODEL, SCORES, TRANSLATION, Store
from nmt.report import tables
from nmt.report.card import Card
from nmt.report.experiment import Findings
from nmt.scoring.table import SELECTED, ScoreRow, write_scores, write_table
from nmt.settings.data import DEV
from nmt.stages.context import Context
from nmt.storage import read_json, remove, replacing, write_json
from nmt.tracking.journal import Journal


class Outcome(BaseModel):
    system: str
    seed: int
    selection: Path
    translations: dict[str, Path]
    scores: dict[str, Path]
    other_scores: dict[str, dict[str, Path]]
    """By checkpoint and set."""
    validations: Path | None
    export: Path | None


def run(job: Context, outcomes: list[Outcome], baseline: str) -> None:
    store = job.store
    # The readable names can show one plan only, so no other counts as published any more.
    remove(store.result("publish", job.key).parent)
    findings = Findings(store, Plan.load(store), baseline)

    files: dict[Path, Path | str] = {}
    for outcome, planned in zip(outcomes, findings.plan.runs, strict=True):
        if outcome.seed == outcomes[0].seed:
            files |= _copies(store, outcome)
            card = _card(findings, planned, outcome)
            files[store.model(outcome.system) / "README.md"] = card.markdown()
            if outcome.export:
                files[store.export(outcome.system) / "README.md"] = card.markdown(exported=True)
    # File by file, since users keep things of their own beside them. Copies, not links, so that
    # nothing done to them can reach the store.
    for path, content in files.items():
        _write(path, content)
    _retire_others(job, set(files))
    write_scores(store.scores, (row for outcome in outcomes for row in _rows(outcome)))
    _compare(job, findings)


def _card(findings: Findings, planned: Run, outcome: Outcome) -> Card:
    records = Journal(findings.store.journal(planned.train)).read()
    versions = [record["versions"] for record in records if record["kind"] == "start"]
    latest = versions[-1] if versions else {}
    corpora = findings.corpora(folder.name for folder in outcome.translations.values())
    checkpoint, settings = findings.checkpoint(planned), findings.settings(planned)
    return Card(planned, checkpoint, corpora, settings, _rows(outcome), latest)


def _copies(store: Store, outcome: Outcome) -> Iterator[tuple[Path, Path]]:
    system = outcome.system
    folders = {
        store.model(system): outcome.selection / MODEL,
        store.validations(system): outcome.validations,
        store.export(system): outcome.export and outcome.export / MODEL,
    }
    for published, folder in folders.items():
        if folder:
            yield from (
                (published / f.relative_to(folder), f) for f in folder.rglob("*") if f.is_file()
            )
    for name, folder in outcome.translations.items():
        yield store.translation(system, name), folder / TRANSLATION


def _compare(job: Context, findings: Findings) -> None:
    page, store = findings.page(), job.store
    records = [tables.as_record(result) for c in page.comparisons for result in c.results]
    write_table(store.comparison.with_suffix(".tsv"), list(records[0]), records)
    _write(store.comparison.with_suffix(".md"), tables.markdown(page.comparisons))
    _write(store.comparison.with_suffix(".tex"), tables.latex(page.comparisons))
    _write(store.report, page.html())
    job.journal.write("verdicts", results=records)


def _write(path: Path, content: Path | str) -> None:
    with replacing(path) as draft:
        if isinstance(content, Path):
            shutil.copyfile(content, draft)
        else:
            draft.write_text(content, "utf-8")


def _retire_others(job: Context, current: set[Path]) -> None:
    """Remove a current system's outdated files. A former system's model may be in use: keep it."""
    store = job.store
    earlier, systems = store.published_files(), set(map(store.system_of, current))
    kept = {path for path in earlier if store.system_of(path) not in systems and path.exists()}
    for path in earlier - current - kept:
        remove(path)
    for folder in sorted(set(map(store.system_of, kept))):
        job.journal.notice(f"{folder}/ is left from a system that the experiment no longer has.")
    files = sorted(str(path.relative_to(store.output)) for path in current | kept)
    write_json(store.published, {"files": files}, FORMAT)


def _rows(outcome: Outcome) -> list[ScoreRow]:
    scored = [(SELECTED, *entry) for entry in outcome.scores.items()]
    scored += [(c, *entry) for c, sets in outcome.other_scores.items() for entry in sets.items()]
    return [
        {"system": outcome.system, "seed": outcome.seed, "checkpoint": checkpoint, "test_set": name}
        | score
        for checkpoint, name, folder in (*scored, (SELECTED, DEV, outcome.selection))
        for score in read_json(folder / SCORES, FORMAT)["scores"]
    ]
