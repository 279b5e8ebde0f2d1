"""Where an experiment stands."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from nmt.driver.dag import Dag
from nmt.errors import listing
from nmt.locks import Lock
from nmt.plan.jobs import JOB_FORMAT, RECEIPT, Job
from nmt.storage import read_json
from nmt.tracking.journal import Journal

_OPERATIONAL = ("lineage", "device", "path", "origin", "folder", "import_from")
# Where a stage has another name for a setting.
_SETTINGS = {("export", "weights"): "export.ctranslate2", ("read", "how"): ""}


def describe(dag: Dag) -> Iterator[str]:
    jobs = dag.plan.jobs
    needed = _needed(dag)
    states = {job.key: _state(dag, job, needed) for job in jobs.values() if job.key in needed}
    counts = Counter(state for state, _ in states.values())
    summary = (f"{count} {state}" for state, count in counts.items())
    yield f"{dag.plan.name}: {', '.join([f'{len(jobs) - len(needed)} jobs done', *summary])}."
    for key, (state, detail) in sorted(states.items(), key=lambda entry: entry[1][0] == "to run"):
        yield f"{state:8} {jobs[key].stage} {jobs[key].name}: {detail}"


def _needed(dag: Dag) -> set[str]:
    """The unfinished jobs that the published results wait for."""
    needed, waiting = set[str](), [dag.publish]
    while waiting:
        job = waiting.pop()
        is_due = not dag.is_finished(job) or (job is dag.publish and _missing(dag))
        if is_due and job.key not in needed:
            needed.add(job.key)
            waiting += [dag.plan.jobs[key] for key in job.inputs + job.after]
    return needed


def _missing(dag: Dag) -> list[str]:
    return [name for name in dag.published() if not (dag.store.output / name).exists()]


def _state(dag: Dag, job: Job, needed: set[str]) -> tuple[str, str]:
    records = Journal(dag.store.journal(job.key)).last_attempt()
    texts = {record["kind"]: record.get("text", "") for record in records}
    if records and "end" not in texts:
        if Lock(dag.store.lock(job.key)).is_held():
            return "running", texts.get("progress", "started")
        log = f"Log: {dag.store.output / Dag.log(job.stage, job.name, job.key)}"
        if "failure" in texts and "pause" not in texts:
            return "failed", f"{next(r['text'] for r in records if r['kind'] == 'failure')} {log}"
        return "stopped", f"{texts.get('progress', 'unfinished')}. The next run goes on. {log}"
    return "to run", _reason(dag, job, needed)


def _reason(dag: Dag, job: Job, needed: set[str]) -> str:
    """How it differs from the nearest result of the same stage and name."""
    if dag.is_finished(job):
        return f"it restores {listing(_missing(dag), 3)}"
    receipts = (dag.store.root / job.stage).glob(f"*/{RECEIPT}")
    newest_first = sorted(receipts, key=lambda path: -path.stat().st_mtime)
    made = (read_json(path, JOB_FORMAT) for path in newest_first)
    earlier = [receipt["arguments"] for receipt in made if receipt["name"] == job.name]
    changes = min((list(_job_changes(job, old)) for old in earlier), key=len, default=[])
    waited_for = (dag.plan.jobs[key] for key in job.inputs if key in needed)
    inputs = [f"{other.stage} {other.name}" for other in waited_for]
    if changes and not (inputs and job.stage == "publish"):
        return "; ".join(changes)
    if not earlier:
        return "it is new"
    if inputs:
        return f"it follows {listing(inputs, 3)}"
    return "its inputs, its names or nmt's way of making it changed"


def _job_changes(job: Job, old: dict[str, Any]) -> Iterator[str]:
    if job.stage == "publish":
        yield from _publishing_changes(old, job.arguments)
        return
    for key in [key for key in old | job.arguments if key not in _OPERATIONAL]:
        name = _SETTINGS.get((job.stage, key), key)
        yield from _changes(old.get(key), job.arguments.get(key), name)


def _publishing_changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """Its arguments are other jobs' results, so their settings show only in which there are."""
    yield from _changes(old.get("baseline"), new["baseline"], "baseline")
    before, after = ({(o["system"], o["seed"]): o for o in a["outcomes"]} for a in (old, new))
    for index, name in enumerate(("systems", "seeds")):
        names = (
            ", ".join(dict.fromkeys(str(run[index]) for run in runs)) for runs in (before, after)
        )
        yield from _changes(next(names), next(names), name)
    reasons = []
    for run in [run for run in after if before.get(run, after[run]) != after[run]]:
        was, now = before[run], after[run]
        if was.get("export") != now["export"] and was["selection"] == now["selection"]:
            reasons.append(
                f"export.ctranslate2 of {run[0]} {'changed' if now['export'] else 'is unset'}"
            )
        elif was["translations"].keys() != now["translations"].keys():
            reasons.append(f"the test sets of {run[0]} changed")
        else:
            reasons.append(f"{run[0]} was last published with other settings")
    yield from dict.fromkeys(reasons)


def _changes(old: Any, new: Any, name: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        if "sha256" in new and "origin" in new and old.get("sha256") != new["sha256"]:
            yield f"{new['origin']} changed"
            return
        for key in [key for key in old | new if key not in _OPERATIONAL]:
            yield from _changes(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for before, after in zip(old, new, strict=True):
            yield from _changes(before, after, name)
    elif old != new and ".store/" not in f"{old}{new}":  # another job's result explains itself
        yield f"{name} was {_shown(old)}, and is {_shown(new)}"


def _shown(value: Any) -> str:
    return "unset" if value is None else f"{value!s:.80}"
