"""Patches Snakemake to run the jobs that nmt finds due, which no option or hook can do."""

import logging
from typing import Any

from snakemake.dag import DAG as SnakemakeDag
from snakemake.logging import logger

from nmt.driver.dag import Dag
from nmt.driver.log_filter import LogFilter
from nmt.driver.run import LiveRun
from nmt.errors import UserError, exit_on_user_error


def steer(workflow: Any, dag: Dag, run: LiveRun) -> None:
    """Make Snakemake run the plan's due jobs, and filter what it prints.

    This wraps `workflow.execute`, which Snakemake calls only for real runs and dry runs. Snakemake
    calls no hook when there is nothing to do, so the wrapper also finishes such a run.
    """
    execute, shown = workflow.execute, workflow.output_settings
    if not (shown.dryrun or shown.verbose):
        _add_log_filter(LogFilter(dag, run.terminal))

    def execute_plan(executor_plugin: Any, **settings: Any) -> None:
        dag.is_scheduling = True
        is_real = not executor_plugin.common_settings.dryrun_exec
        with exit_on_user_error(), dag.explaining_full_disk():
            _choose_jobs(workflow.dag_settings, dag, is_real)
            try:
                execute(executor_plugin=executor_plugin, **settings)
            finally:
                if run.is_running:  # Snakemake calls no hook after an error of its own
                    run.finish(success=False)
            if is_real and not dag.due:
                run.finish_idle()

    workflow.execute = execute_plan
    _repair_until()
    # In the picture of --dag, each job is labelled with its name and not with its key.
    SnakemakeDag.new_wildcards = lambda _, job: {w for w in job.wildcards.items() if w[0] == "name"}


def _choose_jobs(settings: Any, dag: Dag, is_real: bool) -> None:
    """Set Snakemake's targets, and force the due jobs that already have a marker file.

    Snakemake only checks whether a marker exists, so it would skip a damaged or outdated result.
    """
    published = set(dag.published()) if settings.targets else set()
    settings.targets = ["publish" if name in published else name for name in settings.targets]
    forced = {*settings.forcerun, *((settings.targets or ["all"]) if settings.forcetargets else ())}
    if is_real and (settings.forceall or forced - {"publish"}):
        raise UserError(
            "Snakemake's --force options cannot make a stored result again. Discard it with "
            f"`nmt redo {dag.config} STAGE [NAME] --delete`, and then run without those options."
        )
    dag.publish_again = "publish" in forced
    again = (dag.marker(dag.plan.jobs[key]) for key in dag.due if dag.survey.marker(key))
    settings.forcerun = {*settings.forcerun, *map(str, again)}


def _add_log_filter(log_filter: LogFilter) -> None:
    logging.raiseExceptions = False  # or a full disk would cause a traceback for each log line
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(log_filter)


def _repair_until() -> None:
    """Make `--until` run all the rules that it names, even if one depends on another.

    Snakemake refuses to start any job downstream of an `--until` job. That check is not needed,
    since the jobs beyond `--until` are removed from the DAG before any job runs.
    """
    is_named = SnakemakeDag.in_until
    SnakemakeDag.until_jobs = lambda dag: (job for job in dag.jobs if is_named(dag, job))
    SnakemakeDag.in_until = lambda *_: False
