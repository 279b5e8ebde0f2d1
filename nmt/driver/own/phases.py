"""Starting the Snakemake of the user's rules, before the experiment is planned and after it ran."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from nmt.driver.bundle import OWN_SNAKEFILE
from nmt.driver.dag import Dag
from nmt.driver.own.messages import REQUEST_VARIABLE, RULES_VARIABLE, Answer, Request, answer_file
from nmt.driver.status import describe
from nmt.errors import UserError, exit_on_user_error, listing
from nmt.plan.survey import Survey
from nmt.settings.checks import RESERVED_NAMES
from nmt.settings.directions import possible_files
from nmt.settings.document import Document
from nmt.settings.experiment import REVERSE
from nmt.settings.loading import load_global_settings, read_experiment

_STALE = "Your rules remake a corpus first. If its content changes, more of nmt's jobs will run."


class OwnRules:
    """The Snakefile that a configuration names under `rules`."""

    def __init__(self, config: Path, rules: Path, request: Request) -> None:
        self._config, self._rules, self._request = config, rules, request
        self._folder, self._environment = Path.cwd(), dict(os.environ)
        self._answer = Answer()

    @classmethod
    def from_config(cls, files: Sequence[Path], overrides: Mapping[str, Any]) -> "OwnRules | None":
        """Load the `rules` of the experiment in `--configfile`. Return None if it has none."""
        if len(files) != 1 or not (
            written := load_global_settings(files[0], dict(overrides)).rules
        ):
            return None
        document = Document(files[0])
        experiment, common = read_experiment(document, dict(overrides))
        rules = experiment.folder / Path(written).expanduser()
        if not rules.is_file():
            raise document.error(("rules",), f"there is no file {rules}")
        corpora = []
        for system in (common, *experiment.systems.values()):
            corpora += [
                c for c in possible_files(system.data, experiment.scope) if c not in corpora
            ]
        folders = [name + suffix for name in experiment.systems for suffix in ("", REVERSE)]
        published = [*(name for name in RESERVED_NAMES if name != "logs"), *folders]
        request = Request(output=experiment.output, published=published, corpora=corpora)
        return cls(files[0], rules, request)

    def run_before(self, workflow: Any) -> None:
        """Run the user's rules that make the corpora.

        Exit if the command asks for nothing more, or if a dry run leaves corpora missing, since the
        experiment cannot be planned without them.
        """
        # Relative paths in the options start where the command was given, even with --directory.
        self._folder = Path(workflow.rundir)
        self._answer = answer = self._snakemake(sys.argv[1:], is_after=False)
        if answer.is_complete:
            sys.exit(0)
        if not all(map(os.path.exists, answer.missing)):
            print(self._unplanned(answer), file=sys.stderr)
            sys.exit(0)
        if answer.due and workflow.output_settings.dryrun:
            print(_STALE, flush=True)

    def run_after(self, workflow: Any, dag: Dag) -> None:
        """Wrap `workflow.execute` so that the user's remaining rules run after publishing."""
        execute, answer = workflow.execute, self._answer

        def execute_both(**options: Any) -> None:
            settings = workflow.dag_settings
            for option in ("targets", "until", "forcerun", "omit_from"):
                setattr(settings, option, set(getattr(settings, option)) - answer.own_names)
            is_partial = settings.until or settings.omit_from or settings.targets - {"all"}
            if answer.has_own_targets:
                settings.forcetargets = False  # --force applied to the user's targets
            execute(**options)
            if not answer.later or (is_partial and not answer.has_own_targets):
                return
            if workflow.dryrun and (dag.due or answer.due):
                print(self._announce(answer))
            elif not Survey(dag.plan, dag.store, dag.publish).due():
                with exit_on_user_error():
                    self._snakemake(sys.argv[1:], is_after=True)

        workflow.execute = execute_both

    def require_corpora(self) -> None:
        """Refuse a command that needs the plan while the rules have yet to make a corpus."""
        if (answer := self._dry_run(is_after=False)).missing:
            raise UserError(self._unplanned(answer))

    def describe(self) -> Iterator[str]:
        """The lines of `nmt status`, for the user's jobs and for nmt's."""
        answer = self._dry_run(is_after=False)
        yield from (f"to run   your rule {job}" for job in answer.due)
        if answer.missing:
            yield self._unplanned(answer)
            return
        if answer.due:
            yield _STALE
        dag = Dag.from_config([self._config], {}, looking_only=True)
        yield from describe(dag)
        if answer.later and (dag.due or answer.due):
            yield self._announce(answer)
        elif answer.later:
            yield from (f"to run   your rule {job}" for job in self._dry_run(is_after=True).due)

    def _unplanned(self, answer: Answer) -> str:
        return (
            f"nmt's jobs are not known until your rules have made {listing(answer.missing, 4)}. "
            f"To make the corpora and stop there, use `nmt run {self._config} --until read`."
        )

    @staticmethod
    def _announce(answer: Answer) -> str:
        return (
            "After publishing, these rules or files of yours are made if outdated: "
            f"{listing(answer.later)}."
        )

    def _dry_run(self, is_after: bool) -> Answer:
        """Dry-run the user's rules to learn what they would do. Only a failure prints anything."""
        arguments = ["--dry-run", "--cores=1", f"--configfile={self._config.absolute()}"]
        return self._snakemake(arguments, is_after, is_silent=True)

    def _snakemake(self, arguments: list[str], is_after: bool, is_silent: bool = False) -> Answer:
        end = arguments.index("--") if "--" in arguments else len(arguments)
        own = [f"--snakefile={OWN_SNAKEFILE}", "--nolock", "--rerun-incomplete"]
        # If an option is given twice, the later value wins.
        options = ["--quiet=host", *arguments[:end], *own, *arguments[end:]]
        command = [sys.executable, "-m", "snakemake", *options]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "request.json")
            request = self._request.model_copy(update={"is_after": is_after})
            file.write_text(request.model_dump_json(), "utf-8")
            variables = {RULES_VARIABLE: str(self._rules), REQUEST_VARIABLE: str(file)}
            if not _succeeds(command, self._folder, self._environment | variables, is_silent):
                state = "The experiment is published" if is_after else "No job of nmt's was started"
                raise UserError(
                    f"The rules in {self._rules} did not complete, for the reason above. {state}. "
                    "Fix the error, and run the same command again."
                )
            if not answer_file(file).exists():  # as with --list-rules, which builds no DAG
                return Answer()
            return Answer.model_validate_json(answer_file(file).read_bytes())


def _succeeds(command: list[str], folder: Path, variables: dict[str, str], is_silent: bool) -> bool:
    """Run Snakemake. On SIGINT or SIGTERM, wait for it to cancel its jobs, and then exit."""
    streams: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(command, cwd=folder, env=variables, **streams if is_silent else {})
    received = []

    def stop(number: int, _: Any) -> None:
        received.append(number)
        if number == signal.SIGTERM:  # Ctrl-C reaches the child without our help
            process.terminate()

    with ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM):
            handlers.callback(signal.signal, number, signal.signal(number, stop))
        printed, _ = process.communicate()
    if received:
        sys.exit(128 + received[0])
    if process.returncode == -signal.SIGPIPE:  # the reader of a dry run has exited
        sys.exit(128 + signal.SIGPIPE)
    if process.returncode and printed:
        print(printed.decode(errors="replace"), file=sys.stderr)
    return not process.returncode
