"""Records which results each configuration file needs, when several share an output folder.

`nmt clean` uses these records to keep the results of the other files.
"""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from nmt.errors import UserError
from nmt.plan.history import state_of
from nmt.plan.plan import Plan
from nmt.plan.store import FORMAT, Store
from nmt.storage import read_json_or_empty, write_json


@dataclass(frozen=True)
class Needs:
    """The job keys, systems and models of a plan, which `nmt clean` must keep."""

    keys: list[str] = field(default_factory=list)
    lineages: list[str] = field(default_factory=list)
    """The lineages of its trainings. Trainings that differ only in their length share a lineage,
    and one may resume from another's saved state."""
    systems: list[str] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    """Model folders outside the store that the plan reads. They may be published models."""

    @classmethod
    def of(cls, plan: Plan, store: Store) -> "Needs":
        jobs = plan.jobs.values()
        lineages = [state.parent.name for job in jobs if (state := state_of(job, store))]
        adopted = [job.arguments for job in jobs if job.stage in ("adopt", "fetch")]
        models = [str(Path(given["folder"]).resolve()) for given in adopted if not given["hub"]]
        return cls(list(plan.jobs), lineages, sorted({run.system for run in plan.runs}), models)


def record_needs(store: Store, config: Path, plan: Plan) -> None:
    """Record what `config` needs. Call this before saving the new plan.

    The first release wrote no such records, so the previous configuration's needs may have to be
    recovered from the old plan.
    """
    last = store.last_config()
    if last and not _record(store, last).exists() and (earlier := Plan.load_if_whole(store)):
        _write(store, last, earlier)
    _write(store, config, plan)


def needs_of_others(store: Store, config: Path) -> dict[str, Needs]:
    """The needs of each other configuration file that has run here and still exists, by path.

    The latest run counts even if its file cannot be found, since the folder may have been moved.
    """
    found, last = {}, store.last_config()
    for record in sorted(set(store.configs.glob("*.json")) - {_record(store, config)}):
        if not (content := read_json_or_empty(record, FORMAT)):
            raise UserError(
                f"{record} is damaged, so it is unknown what another configuration file needs. "
                "Delete it, and run each file that uses this output folder before you clean."
            )
        if (other := (store.output.resolve() / content.pop("config")).resolve()).is_file():
            found[str(other)] = Needs(**content)
    if last != config and str(last) not in found:
        if plan := Plan.load_if_whole(store):
            found[str(last or "the latest configuration")] = Needs.of(plan, store)
        elif last or store.plan.exists():
            raise UserError(
                f"{store.plan} is damaged or missing, so it is unknown what the latest run needs. "
                f"Run {last or 'its configuration'} again before you clean."
            )
    return found


def _record(store: Store, config: Path) -> Path:
    name = hashlib.sha256(os.fsencode(store.relative(config))).hexdigest()[:16]
    return store.configs / f"{name}.json"


def _write(store: Store, config: Path, plan: Plan) -> None:
    content = {"config": store.relative(config), **vars(Needs.of(plan, store))}
    write_json(_record(store, config), content, FORMAT)
