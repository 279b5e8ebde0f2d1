"""Copy the results from the store to their readable paths, and compare the systems.

Everything is first written under temporary names, so a full disk leaves the earlier publication
intact. Each of a system's folders is then swapped in whole, so that a killed job never leaves a mix
of two models.
"""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from nmt.plan.arguments.base import EvaluationText
from nmt.plan.arguments.evaluation import Outcome, Publish
from nmt.plan.plan import Plan
from nmt.plan.published import Published
from nmt.plan.store import ALIGNED, CALIBRATIONS, MODEL, TRANSLATION, Store
from nmt.report.write_up import write_up
from nmt.stages.context import Context
from nmt.storage import link_or_copy, recover, remove, replacing

Files = dict[Path, Path | str]
"""For each published path, the file in the store to copy, or the text to write."""


def run(job: Context, given: Publish) -> None:
    store, outcomes = job.store, given.outcomes
    # The published paths can show only one plan, so remove the results of earlier `publish` jobs.
    remove(store.result("publish", job.key).parent)
    for warning in given.warnings:
        job.journal.alarm(warning)
    texts = write_up(store, Plan.load(store), outcomes, given.baseline)

    folders: dict[Path, Files] = {}
    for outcome in outcomes:
        if outcome.seed == outcomes[0].seed:
            # A system's models for separate directions share its `translations` folder.
            for folder, files in _folders(store, outcome):
                folders.setdefault(folder, {}).update(files)
    of_sets: Files = dict(_texts_of_sets(store, given.sets))
    of_sets |= {store.aligned(name): result / ALIGNED for name, result in given.aligned.items()}
    loose: Files = {**of_sets}
    for path, text in texts.files.items():
        folders.get(path.parent, loose)[path] = text
    current = {path for files in folders.values() for path in files} | of_sets.keys()

    # List the new files before writing them, so that they count as nmt's even after a crash.
    ours = Published.read(store).files | current
    Published(store, ours, sizes={}).write()
    # The stack renames the drafts in reverse order, so the scores appear last.
    with ExitStack() as drafts:
        for path, content in loose.items():
            _write(_draft_of(path, drafts), content)
        for folder, files in folders.items():
            # The folder may be a link, if the user has moved it to another disk.
            draft = _draft_of(folder.resolve(), drafts)
            _carry_over_users_files(folder, draft, ours)
            for path, content in files.items():
                _write(draft / path.relative_to(folder), content)
    former = _remove_outdated(job, ours - current, systems=set(map(store.system_of, current)))
    sizes = {path: path.stat().st_size for path in (*loose, *sorted(current))}
    Published(store, current | former, sizes).write()
    job.journal.write("verdicts", results=texts.verdicts)


def _folders(store: Store, outcome: Outcome) -> Iterator[tuple[Path, Files]]:
    system = outcome.system
    originals = {
        store.model(outcome.folder): outcome.selection and outcome.selection / MODEL,
        store.validations(outcome.folder): outcome.validations,
        store.export(outcome.folder): outcome.export and outcome.export / MODEL,
    }
    # With a glossary or a memory, the dev translation has its own confidence calibration, which
    # replaces the model's.
    results = filter(None, (originals[store.model(outcome.folder)], *outcome.translations.values()))
    calibrations = [file for result in results for file in result.glob(CALIBRATIONS)]
    for folder, original in originals.items():
        if original and (files := [file for file in original.rglob("*") if file.is_file()]):
            yield folder, {folder / file.relative_to(original): file for file in files}
            if original != outcome.validations:
                yield folder, {folder / file.name: file for file in calibrations}
    translations: Files = {
        store.translation(system, name): result / TRANSLATION
        for name, result in outcome.translations.items()
    }
    yield store.translations(system), translations


def _texts_of_sets(store: Store, sets: dict[str, EvaluationText]) -> Iterator[tuple[Path, str]]:
    """Yield the path and text of each set's source and references, for others to translate."""
    for name, text in sets.items():
        sides = {"source": text.sources()}
        for number, lines in enumerate(text.references(), 1):
            sides[f"reference{number if number > 1 else ''}"] = lines
        for side, lines in sides.items():
            yield store.text_of_set(name, side), "".join(f"{line}\n" for line in lines)


def _draft_of(path: Path, drafts: ExitStack) -> Path:
    """A temporary path that replaces `path` when `drafts` closes without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    recover(path)
    return drafts.enter_context(replacing(path))


def _carry_over_users_files(folder: Path, draft: Path, ours: set[Path]) -> None:
    """Create `draft` with the files that the user has added to `folder`, so that they survive."""

    def of_ours(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(parent, name) in ours]

    if folder.is_dir():
        shutil.copytree(folder, draft, symlinks=True, ignore=of_ours, copy_function=link_or_copy)
    else:
        draft.mkdir()


def _write(path: Path, content: Path | str) -> None:
    """Write `content` to `path` if it is text, or copy it there if it is a file.

    Files are not hard-linked, because editing a published file would then change the store.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        shutil.copyfile(content, path)
    else:
        path.write_text(content, "utf-8")


def _remove_outdated(job: Context, outdated: set[Path], systems: set[str]) -> set[Path]:
    """Delete the outdated files of the systems that are still in the experiment.

    The files of removed systems are kept, because they may still be in use. Return those files.
    """
    store = job.store
    kept = {path for path in outdated if store.system_of(path) not in systems and path.exists()}
    for path in outdated - kept:
        remove(path)
    for folder in sorted(set(map(store.system_of, kept))):
        job.journal.notice(f"{folder}/ is left from a system that the experiment no longer has.")
    return kept
