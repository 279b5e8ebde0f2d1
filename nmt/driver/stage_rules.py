"""Adds the directives that all stage rules share, so that a rule lists only inputs and outputs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from nmt.driver.dag import Dag
from nmt.driver.environment import conda_environment
from nmt.plan.arguments import STAGES
from nmt.plan.jobs import Job
from nmt.plan.keys import is_result, maker_of


class StageRules:
    """Gives the rules in `workflow/rules/` their inputs and their common directives."""

    def __init__(self, workflow: Any, dag: Dag) -> None:
        self._workflow, self._dag = workflow, dag
        self._environment = str(conda_environment(dag.store))

    def install(self) -> None:
        """Patch the workflow to add the shared directives to each rule named after a stage.

        This affects only the rules that are declared afterwards. A profile's `set-resources` and
        `set-threads` still override the directives.
        """
        declare = self._workflow.rule

        def rule(name: str | None = None, **place: Any) -> Callable[[Any], Any]:
            register = declare(name=name, **place)
            return lambda info: register(self._complete(info, name) if name in STAGES else info)

        self._workflow.rule = rule

    def reads(self, argument: str) -> Callable[[Any], list[str]]:
        """Return an input function for the markers of the results that a job's `argument` names.

        Finished results are marked `ancient`, since cache keys decide what reruns and timestamps do
        not. A result that is neither finished nor due is left out, or Snakemake would remake it
        needlessly.
        """

        def markers(wildcards: Any) -> list[str]:
            dag, job = self._dag, self._job(wildcards)
            named = set(_keys_in(job.arguments.get(argument)))
            makers = [other for other in dag.survey.needs(job) if other.key in named]
            finished = [str(dag.marker(other)) for other in makers if dag.is_finished(other)]
            return [*ancient(finished), *self._awaited(job, makers)]

        return markers

    def _complete(self, info: Any, stage: str) -> Any:
        workflow, asked = self._workflow, STAGES[stage].resources
        inputs = info.input.kwpaths if info.input else {}
        resources = info.resources[1] if info.resources else {}
        directives = [
            workflow.input(**inputs, waits_for=self._waits_for),
            workflow.params(stage=stage),
            workflow.conda(info.conda_env or self._environment),
            # These threads are for a local run. The slurm profile sets its own.
            workflow.threads(asked.threads(workflow.resource_settings.cores or 1)),
            workflow.resources(mem_mb=asked.mem_mb, runtime=asked.minutes, **resources),
            workflow.localrule(asked.is_local),
            workflow.message(info.message or "{rule} {wildcards.name}"),
            *([] if info.log else [workflow.log(self._dag.log(stage))]),
        ]
        for apply in directives:
            apply(info)
        return info

    def _waits_for(self, wildcards: Any) -> list[str]:
        """The markers of due jobs that must finish first, although no argument names them.

        For example, no training starts until every corpus has been checked. These edges are left
        out of `--dag` and `--rulegraph`, where they would hide the flow of data.
        """
        dag, job = self._dag, self._job(wildcards)
        if not dag.is_scheduling:
            return []
        earlier = [*dag.survey.needs(job), *(dag.plan.jobs[key] for key in job.after)]
        named = set(job.inputs)
        return self._awaited(job, [other for other in earlier if other.key not in named])

    def _awaited(self, job: Job, others: list[Job]) -> list[str]:
        """The markers that `job` must wait for: those of the jobs in `others` that have to run.

        They are not marked `ancient`, since Snakemake does not wait for such inputs.
        """
        due = self._dag.due
        return [str(self._dag.marker(o)) for o in others if o.key in due and job.key in due]

    def _job(self, wildcards: Any) -> Job:
        plan = self._dag.plan
        return plan.jobs[wildcards.get("key", plan.publish)]


def _keys_in(argument: Any) -> Iterator[str]:
    """The keys of the results whose paths appear anywhere in a JSON argument."""
    if isinstance(argument, str) and is_result(Path(argument)):
        yield maker_of(argument)
    elif isinstance(argument, dict | list):
        for part in argument.values() if isinstance(argument, dict) else argument:
            yield from _keys_in(part)
