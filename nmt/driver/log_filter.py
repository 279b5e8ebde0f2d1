"""Keeping Snakemake's routine messages off the terminal. Its log file still gets them all."""

import logging
import re
from typing import Any

from nmt.driver.dag import Dag
from nmt.driver.terminal import Terminal
from nmt.plan.jobs import Job

# Only the messages listed here are hidden, so an unexpected one still reaches the user.
_EVENTS = ("job_started", "job_finished", "progress", "resources_info", "group_info")
_MESSAGES = re.compile(
    r"Assuming unrestricted|Building DAG|Using shell|Select jobs|Execute \d+ jobs|Elapsed time"
    r"|(Conda environments|Singularity containers): ignored|Complete log|Trying to restart"
    r"|Cleaning up SLURM log|Shutting down|Will exit after|Exiting because a job"
    r"|--keep-incomplete mode|Job failed, going on|Job rate limit|Waiting for more resources"
    r"|Ignore corrupted or currently written metadata"
    r"|RuleException:\s+CalledProcessError|WorkflowError:\s+At least one job did not complete"
)
_SUBMISSION = re.compile(r"Job (\d+) has been submitted with SLURM jobid (\S+)")


class LogFilter(logging.Filter):
    """Filters Snakemake's terminal output, and forwards job events to nmt's `Terminal`."""

    def __init__(self, dag: Dag, terminal: Terminal) -> None:
        super().__init__()
        self._dag, self._terminal = dag, terminal
        self._jobs: dict[int, Job] = {}  # by Snakemake's number
        self._total = 0

    def filter(self, record: logging.LogRecord) -> bool:
        fields: dict[str, Any] = vars(record)
        message = str(record.msg).strip()
        match fields.get("event"):
            case "run_info" if "stats" in fields:
                self._total = fields["stats"]["total"] - fields["stats"].get("all", 0)
            case "job_info":
                if fields["rule_name"] != "all":
                    key = fields["wildcards"].get("key", self._dag.plan.publish)
                    job = self._jobs[fields["jobid"]] = self._dag.plan.jobs[key]
                    self._terminal.show_start(job, self._total)
            case "job_error" if fields["jobid"] in self._jobs:
                return not self._terminal.show_failure(self._jobs[fields["jobid"]])
            case _ if (found := _SUBMISSION.match(message)) and int(found[1]) in self._jobs:
                self._terminal.show_line(
                    self._jobs[int(found[1])], f"submitted as Slurm job {found[2]}"
                )
            case event:
                return not (event in _EVENTS or _MESSAGES.match(message))
        return False
