"""Presents a plan to Snakemake: a marker file for each job, and the command that runs a job."""

import os
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from nmt.corpus.files import sha256_of
from nmt.corpus.toy import write_toy_corpus
from nmt.driver.bundle import EXAMPLE
from nmt.errors import UserError
from nmt.plan.arguments.evaluation import Outcome
from nmt.plan.digests import Digests
from nmt.plan.jobs import Job
from nmt.plan.plan import Plan
from nmt.plan.planner import plan_experiment
from nmt.plan.store import Store
from nmt.plan.survey import Survey
from nmt.settings.loading import load_experiment
from nmt.storage import is_disk_full

OUTPUT_VARIABLE = "NMT_OUTPUT"
_HERE = Store(Path())  # the workflow runs in the output folder, so its rules use relative paths


class Dag:
    """The plan of an experiment and its store, as Snakemake's rules see them.

    For Snakemake, a job's output is a marker: an empty file `NAME.done` in the job's result folder.
    """

    module = "nmt.stages"
    """The module that each rule runs."""

    def __init__(self, plan: Plan, store: Store, config: Path) -> None:
        self.plan, self.store, self.config = plan, store, config
        self.publish_again = False
        self.is_scheduling = False
        """True in a real run or a dry run, and false if Snakemake only draws the DAG."""

    @classmethod
    def from_config(
        cls, files: Sequence[Path], overrides: Mapping[str, Any], looking_only: bool = False
    ) -> "Dag":
        """Plan the experiment in `--configfile`, or the example if there is none.

        With `looking_only`, an output folder that does not exist yet is not created.
        """
        if len(files) > 1:
            raise UserError("Give one --configfile. An experiment's variants go under `systems`.")
        path = files[0] if files else EXAMPLE
        config = path.resolve()
        if config == EXAMPLE.resolve() and not (path.parent / "example/mono.de").exists():
            write_toy_corpus(path.parent / "example")
        experiment = load_experiment(path, dict(overrides))
        for warning in experiment.warnings:
            print(f"Warning: {warning}", file=sys.stderr)
        store = Store(experiment.output)
        store.check_owner(experiment.name)
        if looking_only and not store.root.exists():
            return cls(plan_experiment(experiment, sha256_of), store, config)
        try:
            store.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            remedy = "Free some space, or set" if is_disk_full(error) else "Set"
            raise UserError(
                f"Cannot write to {store.output}: {error.strerror}. {remedy} `output`."
            ) from None
        os.environ[OUTPUT_VARIABLE] = str(store.output)
        with Digests(store.root / "digests.json") as digest:
            plan = plan_experiment(experiment, digest)
        _check_related(plan, store, config)
        return cls(plan, store, config)

    @classmethod
    def from_running_plan(cls) -> "Dag":
        """Load the saved plan inside a cluster job. The configuration may have changed since."""
        store = Store(Path(os.environ[OUTPUT_VARIABLE]))
        dag = cls(Plan.load(store), store, config=store.plan)
        dag.due = {}  # the submitting Snakemake has already decided what runs
        return dag

    @staticmethod
    def output(stage: str) -> str:
        """The pattern of a rule's output."""
        return str(_HERE.result(stage, "{key}") / "{name}.done")

    @staticmethod
    def log(stage: str, name: str = "{name}", key: str = "{key}") -> str:
        return f"logs/{name}/{stage}.{key}.log"

    @cached_property
    def survey(self) -> Survey:
        """Which stored results are usable. The store is examined once, on first use."""
        return Survey(self.plan, self.store, self.publish)

    @cached_property
    def due(self) -> dict[str, str | None]:
        """The jobs that have to run, by key. Each value is the reason for rerunning, or None."""
        return self.survey.due(self.publish_again)

    def marker(self, job: Job) -> Path:
        """The path of the job's marker file.

        An existing marker is used whatever its name, so renaming a job reruns nothing.
        """
        name = self.survey.marker(job.key) or f"{job.name}.done"
        return _HERE.result(job.stage, job.key) / name

    def job_of(self, snakemake_job: Any) -> Job | None:
        """The plan's job for a Snakemake job, or None if its rule has no `key` wildcard."""
        wildcards = getattr(snakemake_job, "wildcards_dict", {})  # a group of jobs has none
        return self.plan.jobs.get(wildcards.get("key", ""))

    def is_finished(self, job: Job) -> bool:
        """Whether the job has run and need not run again. Published files are not checked."""
        has_run = self.survey.marker(job.key) is not None
        return has_run and (job is self.publish or job.key not in self.due)

    @property
    def publish(self) -> Job:
        return self.plan.jobs[self.plan.publish]

    @property
    def outcomes(self) -> list[Outcome]:
        return [Outcome(**outcome) for outcome in self.publish.arguments["outcomes"]]

    def published(self) -> list[str]:
        """The main files that users read, which may be named as Snakemake's targets."""
        paths = [_HERE.scores, _HERE.report]
        for outcome in self.outcomes:
            if outcome.selection:
                paths.append(_HERE.model(outcome.folder) / "model.json")
            if outcome.export:
                paths.append(_HERE.export(outcome.folder) / "model.bin")
            paths += [_HERE.translation(outcome.system, name) for name in outcome.translations]
        return list(dict.fromkeys(map(str, paths)))

    def command(self, use_conda: bool, submitted: bool) -> str:
        """The start of each rule's shell command. The stage and the key follow."""
        python = "python" if use_conda else shlex.quote(sys.executable)
        # Jobs import the same nmt that planned them, even in an environment where it is not
        # installed.
        path = f"$PWD/{_HERE.code}"
        if not use_conda:  # a cluster's environment modules provide packages through PYTHONPATH
            path += "${PYTHONPATH:+:$PYTHONPATH}"
        command = f'PYTHONSAFEPATH=1 PYTHONUTF8=1 PYTHONPATH="{path}" {python} -m {self.module}'
        return f"{command} --submitted" if submitted else command

    def advice_on_full_disk(self) -> str:
        return (
            f"The disk of {self.store.output} is full. Results that were saved earlier are "
            f"intact. Free some space, perhaps with `nmt clean {self.config} --delete`, and run "
            "the same command."
        )

    @contextmanager
    def explaining_full_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not is_disk_full(error):
                raise
            raise UserError(self.advice_on_full_disk()) from None


def _check_related(plan: Plan, store: Store, config: Path) -> None:
    """Refuse an output folder whose last run was of an unrelated configuration file.

    Two files that set neither `name` nor `output` would otherwise share a folder by accident.
    """
    other = store.last_config()
    last = Plan.load_if_whole(store) if other not in (None, config) else None
    if last and last.jobs.keys().isdisjoint(plan.jobs):
        raise UserError(
            f"{store.output} holds the experiment of {other}, which shares no jobs with this "
            "one. Set `output` to another folder."
        )
