"""`nmt clean`: finds and deletes the results that no configuration needs any more."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

from nmt.driver.dag import Dag
from nmt.driver.needs import Needs, needs_of_others
from nmt.driver.run import no_other_run
from nmt.plan.arguments import STAGES
from nmt.plan.published import Published
from nmt.plan.receipts import Receipt
from nmt.plan.store import SETS, Store
from nmt.storage import remove, size_of


def clean_up(dag: Dag, delete: bool) -> Iterator[str]:
    """List the unused results and, with `delete`, remove them. Yield the lines to print.

    Journals, logs and MLflow's store are always kept, since they are small and record what was
    done.
    """
    store, total = dag.store, 0
    with no_other_run(store) if delete else nullcontext():
        others = needs_of_others(store, dag.config)
        for path in _unused(store, [Needs.of(dag.plan, store), *others.values()]):
            total += (size := size_of(path))
            receipt = Receipt.read(path) if path.is_dir() else None
            yield f"{size / 1e6:10,.1f} MB  {path}" + (f"  ({receipt.name})" if receipt else "")
            if delete:
                remove(path)
                for folder in path.relative_to(store.output).parents[:-1]:
                    with suppress(OSError):  # rmdir fails, as intended, unless the folder is empty
                        (store.output / folder).rmdir()
    for config in others:
        yield f"The results that the last run of {config} needs are kept."
    if delete:
        yield f"Removed {total / 1e6:,.1f} MB."
    elif total:
        yield f"{total / 1e6:,.1f} MB is unused. Add --delete to remove it."
    else:
        yield "Nothing is unused."


def _unused(store: Store, needs: list[Needs]) -> list[Path]:
    def without(names: Iterable[str], *folders: str) -> list[Path]:
        kept = set(names)
        return [p for name in folders for p in (store.root / name).glob("*") if p.name not in kept]

    results = without((key for n in needs for key in n.keys), *STAGES, "drafts")
    states = without((lineage for n in needs for lineage in n.lineages), "state")

    systems = {system for n in needs for system in n.systems} | {SETS}
    models = {model for n in needs for model in n.models}
    ours = Published.read(store).files
    published = [
        file
        for file in ours
        if file.exists()
        and store.system_of(file) not in systems
        and not any(map(file.resolve().is_relative_to, models))
    ]
    parents = {store.output, *(file.parent.parent for file in ours)}
    half_published = [draft for parent in parents for draft in parent.glob(".*.????????.draft")]
    return sorted([*results, *states, *published, *half_published])
