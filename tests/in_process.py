"""An experiment's jobs run one after another in this process, which is quicker than Snakemake."""

import os
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from nmt.driver.dag import Dag
from nmt.driver.run import update_records
from nmt.plan.store import Store
from nmt.stages.__main__ import run_job
from nmt.tracking.journal import Journal
from tests.toy import notices


def dag_of(config):
    with chdir(config.parent), patch.dict(os.environ):
        return Dag.from_config([config], {})


def run_due_jobs(dag):
    """Do as Snakemake does. Return the job that failed, if one did."""
    update_records(dag)
    with chdir(dag.store.output):
        for job in [dag.plan.jobs[key] for key in dag.due]:
            dag.marker(job).unlink(missing_ok=True)
            if not run_job(job, Store(Path()), threads=1, submitted=False, plan=dag.plan):
                return job
            dag.marker(job).touch()
    return None


def run_in_process(config):
    """Run what is due, and publish in any case."""
    dag = dag_of(config)
    dag.publish_again = True
    failed = run_due_jobs(dag)
    assert not failed, notices(Journal(dag.store.journal(failed.key)))
    return dag.plan, dag.store
