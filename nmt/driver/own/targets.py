"""Choosing which of the user's jobs run before the experiment, and which after it.

This module runs inside the Snakemake of the user's rules.
"""

import glob
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from snakemake.dag import DAG as SnakemakeDag
from snakemake.exceptions import MissingInputException, WorkflowError
from snakemake.io import is_flagged

from nmt.driver.own.messages import REQUEST_VARIABLE, RULES_VARIABLE, Answer, Request, answer_file
from nmt.driver.run import no_other_run
from nmt.errors import UserError, exit_on_user_error
from nmt.locks import Lock
from nmt.plan.arguments import STAGES
from nmt.plan.store import Store


def serve_request(workflow: Any) -> None:
    """Patch Snakemake to build only this phase's targets, and to write the `Answer` for nmt."""
    file, rules = Path(os.environ[REQUEST_VARIABLE]), Path(os.environ[RULES_VARIABLE])
    request = Request.model_validate_json(file.read_bytes())
    with exit_on_user_error():
        _check_names(workflow, rules)
    execute, build = workflow.execute, SnakemakeDag.init
    is_executing = False  # as opposed to drawing or describing the DAG

    def execute_locked(executor_plugin: Any, **settings: Any) -> None:
        nonlocal is_executing
        is_executing = True
        with exit_on_user_error(), ExitStack() as locks:
            if not executor_plugin.common_settings.dryrun_exec:
                if not request.is_after:  # afterwards, nmt's Snakemake still holds this lock
                    locks.enter_context(no_other_run(Store(request.output)))
                # Experiments that share the rules take turns. This lock is released on a kill.
                locks.enter_context(Lock(Path(".snakemake/nmt", rules.name).absolute()))
            execute(executor_plugin=executor_plugin, **settings)

    async def build_with_targets(dag: Any, progress: bool = False) -> None:
        with exit_on_user_error():
            answer = await _Targets(dag, request).choose(is_executing)
        await build(dag, progress)
        answer.due = [f"{_label(job)}: {dag.reason(job)}" for job in dag.needrun_jobs()]
        answer_file(file).write_text(answer.model_dump_json(), "utf-8")
        if not (answer.is_complete or (answer.due if is_executing else answer.missing)):
            sys.exit(0)  # or Snakemake would print "Nothing to be done", or a second graph

    workflow.execute, SnakemakeDag.init = execute_locked, build_with_targets


def _check_names(workflow: Any, rules: Path) -> None:
    for rule in workflow.rules:
        if rule.name in STAGES:
            raise UserError(
                f"{rules}: nmt has a rule `{rule.name}` too, so targets and profiles could not "
                f"tell them apart. Rename yours, for example to `my_{rule.name}`."
            )


def _label(job: Any) -> str:
    return " ".join([job.rule.name, *job.wildcards_dict.values()])


class _Targets:
    """Chooses the targets of one phase: before the experiment, or after it.

    To see what a target depends on, it adds the target's jobs to the DAG. Snakemake later drops the
    jobs that are not needed.
    """

    def __init__(self, dag: Any, request: Request) -> None:
        self._dag, self._workflow, self._request = dag, dag.workflow, request
        self._published_inputs: list[str] = []  # nmt's outputs that the user's jobs need
        find_jobs = dag.file2jobs

        async def file2jobs(file: str, **options: Any) -> Any:
            if self._is_published(Path(file)) and not self._is_output(file):
                self._published_inputs.append(file)
            return await find_jobs(file, **options)

        dag.file2jobs = file2jobs

    async def choose(self, is_executing: bool) -> Answer:
        """Set the DAG's targets for this phase."""
        dag, settings = self._dag, self._workflow.dag_settings
        corpora = await self._corpora()
        early = self._upstream(corpora.values())
        given = [*settings.targets, *settings.until]
        own = set(filter(self._is_own, [*given, *settings.forcerun, *settings.omit_from]))
        named = sorted(self._expand(own.intersection(given), early))
        answer = Answer(own_names=own, has_own_targets=bool(named))
        answer.missing = [file for file in corpora if not Path(file).exists()]
        answer.later = named or self._remaining_rules(early)

        needs_experiment = await self._needs_experiment(answer.later)
        if self._request.is_after:
            targets = named or await self._last_of(answer.later)
            dag.forcerules -= {job.rule for job in early}  # they were forced before training
            dag.forcefiles -= {file for job in early for file in job.output}
        elif named and not (is_executing and (needs_experiment or set(given) - own)):
            targets, answer.is_complete = named, True
        else:
            targets, dag.forceall = list(corpora), False
        dag.targetrules = {self._workflow.get_rule(t) for t in targets if self._workflow.is_rule(t)}
        dag.targetfiles = {target for target in targets if not self._workflow.is_rule(target)}
        dag.untilrules, dag.untilfiles = set(), set()
        return answer

    async def _corpora(self) -> dict[str, Any]:
        """Map each corpus file that the rules can make, spelt as in its rule, to its job.

        If a rule lacks an input for one direction, as when a corpus lacks that language, the
        direction is skipped. This is an error only if the corpus has no direction left.
        """
        found: dict[str, Any] = {}
        for directions in self._request.corpora:
            errors, is_served = [], False
            for ways in directions:
                for files in ways:
                    try:
                        jobs = {file: await self._maker(file) for file in files}
                    except MissingInputException as error:
                        errors.append(error)
                        continue
                    found |= dict(filter(None, jobs.values()))
                    if all(job or Path(file).exists() for file, job in jobs.items()):
                        is_served = True
                        break
            if self._published_inputs:
                raise UserError(
                    f"A corpus is made from {self._published_inputs[0]}, which this experiment "
                    "publishes, so the corpus and the experiment depend on each other. Use two "
                    "experiments: one to make that file, and one to train on the corpus."
                )
            if errors and not is_served:
                raise errors[0]
        return found

    async def _maker(self, file: str) -> tuple[str, Any] | None:
        """The rule output that is or contains `file`, and its job. None if no rule makes it."""
        for output in self._outputs_for(Path(file)):
            try:
                return output, await self._job(output)
            except MissingInputException:
                if not Path(file).exists():  # otherwise it is taken as given, as Snakemake does
                    raise
        return None

    def _outputs_for(self, path: Path) -> Iterator[str]:
        """Yield the rule outputs that are `path`, or that are a folder which contains it.

        Snakemake compares paths as text, so both relative and absolute spellings are tried.
        """
        folders = [o for r in self._workflow.rules for o in r.output if is_flagged(o, "directory")]
        for place in (path, *path.parents):
            if glob.has_magic(str(place)) and not place.exists():
                continue  # a glob, whose stars would be taken for a wildcard's value
            full = [os.path.normpath(place), str(place.parent.resolve() / place.name)]
            for name in dict.fromkeys([*map(os.path.relpath, full), *full]):
                if self._is_output(name) if place == path else any(o.match(name) for o in folders):
                    yield name

    def _remaining_rules(self, early: set[Any]) -> list[str]:
        """The names of the rules to run after publishing.

        These are the default target, or else all rules without wildcards. Rules whose jobs are in
        `early`, the jobs that make the corpora, are left out.
        """
        rules, used = list(self._workflow.rules), {job.rule for job in early}
        plain = [r for r in rules if (r.input or r.output) and not r.has_wildcards()]
        chosen = [rule for rule in rules if rule.ruleinfo.default_target] or plain
        return [rule.name for rule in chosen if rule not in used]

    async def _needs_experiment(self, targets: list[str]) -> bool:
        """Add the targets' jobs to the DAG, and return whether any needs a file that nmt publishes.

        Any other missing input is an error.
        """
        for target in targets:
            known = len(self._published_inputs)
            try:
                with suppress(WorkflowError):  # an input function may need the published files
                    await self._job(target)
                    continue
                return True
            except MissingInputException:
                if len(self._published_inputs) == known:
                    raise
        return bool(self._published_inputs)

    async def _last_of(self, rules: list[str]) -> list[str]:
        """The rules that none of the others depends on. Making the others targets too would remake
        their `temp` files."""
        jobs = {name: await self._job(name) for name in rules}
        needed = self._upstream(d for job in jobs.values() for d in self._dag.dependencies[job])
        return [name for name, job in jobs.items() if job not in needed]

    def _expand(self, names: set[str], early: set[Any]) -> Iterator[str]:
        """Turn names into targets. A rule with wildcards cannot be a target, so it is replaced by
        the outputs of its jobs that the corpora need."""
        for name in names:
            if not self._workflow.is_rule(name):
                yield _as_target(name)
            elif not self._workflow.get_rule(name).has_wildcards():
                yield name
            elif jobs := [job for job in early if job.rule.name == name]:
                yield from (str(file) for job in jobs for file in job.output)
            else:
                raise UserError(
                    f"The rule `{name}` has wildcards, so it cannot be a target. Name one of its "
                    "files instead."
                )

    async def _job(self, target: str) -> Any:
        dag = self._dag
        if self._workflow.is_rule(target):
            return await dag.update([await dag.rule2job(self._workflow.get_rule(target))])
        return await dag.update(await dag.file2jobs(target), file=target)

    def _upstream(self, jobs: Iterable[Any]) -> set[Any]:
        """These jobs, and all that they depend on."""
        return set(self._dag.bfs(self._dag.dependencies, *jobs))

    def _is_own(self, name: str) -> bool:
        if name in ("all", *STAGES) or self._is_published(self._request.output / name):
            return False
        return self._workflow.is_rule(name) or self._is_output(_as_target(name))

    def _is_output(self, file: str) -> bool:
        return any(rule.is_producer(file) for rule in self._workflow.rules)

    def _is_published(self, path: Path) -> bool:
        full, output = path.resolve(), self._request.output
        return any(full.is_relative_to((output / n).resolve()) for n in self._request.published)


def _as_target(file: str) -> str:
    """A file on the command line, as Snakemake spells it."""
    return file if Path(file).is_absolute() else os.path.relpath(file)
