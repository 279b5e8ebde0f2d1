"""Runs an experiment with the first release's code, and can stop one training with SIGTERM.

    python first_release.py CONFIG [SYSTEM STEP]

`make_fixtures.py` runs this with that release on the PYTHONPATH, so the imports are those of that
release, and do not work with today's code. Without SYSTEM and STEP, nothing is stopped.
"""

import os
import signal
import sys
from graphlib import TopologicalSorter
from pathlib import Path
from unittest.mock import patch

from nmt.driver.dag import Dag
from nmt.plan.store import Store
from nmt.stages.__main__ import run_job
from nmt.training.loop import Trainer


def stopping_after(step):
    update = Trainer._update

    def update_and_signal(trainer):
        done = update(trainer)
        if done.step == step:
            os.kill(os.getpid(), signal.SIGTERM)
        return done

    return patch.object(Trainer, "_update", update_and_signal)


def main(config, system=None, step=0):
    """Run each job whose inputs are finished, as `snakemake --keep-going` does."""
    dag, finished = Dag.from_config([Path(config)], {}), set()
    dag.store.claim(dag.plan.name, dag.config)
    dag.plan.save(dag.store)
    os.chdir(dag.store.output)
    needs = {key: job.inputs + job.after for key, job in dag.plan.jobs.items()}
    for job in map(dag.plan.jobs.get, TopologicalSorter(needs).static_order()):
        if finished.issuperset(needs[job.key]):
            with stopping_after(int(step) if job.name == f"{system}.seed1" else 0):
                if run_job(job, Store(Path()), threads=1, submitted=False):
                    (dag.store.result(job.stage, job.key) / f"{job.name}.done").touch()
                    finished.add(job.key)


if __name__ == "__main__":
    main(*sys.argv[1:])
