"""`nmt status`: which jobs are done, running, failed or still to run."""

from collections import Counter
from collections.abc import Iterator

from nmt.driver.dag import Dag
from nmt.driver.reasons import EarlierResults
from nmt.errors import listing
from nmt.locks import Lock
from nmt.plan.arguments.evaluation import Publish
from nmt.plan.jobs import Job
from nmt.tracking.journal import Journal


def describe(dag: Dag) -> Iterator[str]:
    """A summary, and then a line for each job that the next run would start."""
    jobs, earlier = dag.plan.jobs, EarlierResults(dag.store)
    states = {key: _state(dag, jobs[key], earlier) for key in dag.due}
    counts = Counter(state for state, _ in states.values())
    summary = (f"{count} {state}" for state, count in counts.items())
    yield f"{dag.plan.name}: {', '.join([f'{len(jobs) - len(states)} jobs done', *summary])}."
    yield from (f"Warning: {warning}" for warning in dag.publish.given(Publish).warnings)
    for system, sets in {o.system: o.zero_shot for o in dag.outcomes if o.zero_shot}.items():
        yield f"{system} has no training pairs for {listing(sets)}, which will be zero-shot."
    for key, (state, detail) in sorted(states.items(), key=lambda entry: entry[1][0] == "to run"):
        yield f"{state:8} {jobs[key].stage} {jobs[key].name}: {detail}"


def _state(dag: Dag, job: Job, earlier: EarlierResults) -> tuple[str, str]:
    records = Journal(dag.store.journal(job.key)).last_attempt()
    texts = {record["kind"]: record.get("text", "") for record in records}
    if records and "end" not in texts:
        if Lock(dag.store.lock(job.key)).is_held():
            return "running", texts.get("progress", "started")
        log = f"Log: {dag.store.output / Dag.log(job.stage, job.name, job.key)}"
        if "failure" in texts and "pause" not in texts:
            return "failed", f"{next(r['text'] for r in records if r['kind'] == 'failure')} {log}"
        return "stopped", f"{texts.get('progress', 'unfinished')}. The next run resumes it. {log}"
    return "to run", dag.due[job.key] or _reason(dag, job, earlier)


def _reason(dag: Dag, job: Job, earlier: EarlierResults) -> str:
    """Why the store has no result under the job's current key."""
    changes = earlier.changes(job)
    waited_for = (dag.plan.jobs[key] for key in job.inputs if key in dag.due)
    inputs = [f"{other.stage} {other.name}" for other in waited_for]
    if changes and not (inputs and job.stage == "publish"):
        return "; ".join(changes)
    if changes is None:
        return "it is new"
    if inputs:
        return f"it follows {listing(inputs, 3)}"
    return "its inputs, a name in its settings, or nmt's version of this stage changed"
