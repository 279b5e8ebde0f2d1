"""An experiment's jobs run one after another in this process, which is quicker than Snakemake."""

from contextlib import chdir
from graphlib import TopologicalSorter
from pathlib import Path

from nmt.plan.digests import Digests
from nmt.plan.planner import plan_experiment
from nmt.plan.store import Store
from nmt.settings.loading import load_experiment
from nmt.stages.__main__ import run_job
from nmt.tracking.journal import Journal
from tests.toy import notices


def run_in_process(config):
    with chdir(config.parent):
        experiment = load_experiment(config)
    store = Store(experiment.output)
    store.claim(experiment.name, config)
    plan = plan_experiment(experiment, Digests(store.root / "digests.json"))
    plan.save(store)
    order = TopologicalSorter({key: job.inputs + job.after for key, job in plan.jobs.items()})
    with chdir(store.output):
        for key in order.static_order():
            done = run_job(plan.jobs[key], Store(Path()), threads=1, submitted=False)
            assert done, notices(Journal(store.journal(key)))
    return plan, store
