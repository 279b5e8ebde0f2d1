"""From an experiment to its plan. Of users' corpora it takes only names, sizes and hashes."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from nmt.plan.evaluation import Evaluation
from nmt.plan.jobs import Jobs
from nmt.plan.plan import Plan
from nmt.plan.systems import SystemPlanner
from nmt.settings.experiment import Experiment


def plan_experiment(experiment: Experiment, digest: Callable[[Path], str]) -> Plan:
    """`digest` gives the SHA-256 of a file."""
    jobs, runs, outcomes = Jobs(), [], []
    for name, system in experiment.systems.items():
        for seed in experiment.seeds:
            planner = SystemPlanner(jobs, experiment, digest, system, f"{name}.seed{seed}", seed)
            for flipped in (False, True) if system.methods.online_backtranslation else (False,):
                run, outcome = Evaluation(planner, name, flipped).plan()
                runs.append(run)
                outcomes.append(outcome)
    publish = jobs.add(
        "publish",
        experiment.name,
        outcomes=outcomes,
        baseline=experiment.baseline,
        # A run that syncs to MLflow must follow a change in these, too.
        follows=[experiment.tracking, [[run.key, run.params] for run in runs]],
    )

    # A fault in any file should show before any training starts.
    checks = [job.key for job in jobs.values() if job.stage in ("read", "clean", "adopt")]
    ordered = {
        key: replace(job, after=checks) if job.stage == "train" else job
        for key, job in jobs.items()
    }
    return Plan(experiment.name, experiment.tracking, ordered, runs, publish.key)
