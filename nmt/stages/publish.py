"""Copy the results out of the store, under the names that people read, and compare the systems."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from nmt.plan.plan import Plan
from nmt.plan.store import FORMAT, MODEL, TRANSLATION, Store
from nmt.report.write_up import Outcome, write_up
from nmt.stages.context import Context
from nmt.storage import remove, replacing, write_json


def run(job: Context, outcomes: list[Outcome], baseline: str) -> None:
    store = job.store
    # The readable names can show one plan only, so no other counts as published any more.
    remove(store.result("publish", job.key).parent)
    texts = write_up(store, Plan.load(store), outcomes, baseline)

    files: dict[Path, Path | str] = {}
    for outcome in outcomes:
        if outcome.seed == outcomes[0].seed:
            files |= _copies(store, outcome)
    files |= texts.files
    # File by file, since users keep things of their own beside them. Copies, not links, so that
    # nothing done to them can reach the store.
    for path, content in files.items():
        _write(path, content)
    _retire_others(job, {path for path in files if path.parent not in (store.output, store.root)})
    job.journal.write("verdicts", results=texts.verdicts)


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
