"""The check's plan in Snakemake's terms, for `workflow/check.smk`."""

from typing import Any

from nmt.driver.dag import Dag
from nmt.plan.store import FORMAT, Store
from nmt.storage import read_json, write_json

_CHOSEN = "chosen.json"


class CheckDag(Dag):
    """The DAG of a check. Its plan has one job for each rule that the experiment uses."""

    module = "nmt.check.job"

    def choose_jobs(self, workflow: Any) -> list[str]:
        """Choose one job for each distinct set of requested resources, and return their outputs.

        Without a cluster, all rules share the same hardware, so only one job is chosen: `train` if
        the experiment has one.
        """
        jobs = {job.stage: job for job in self.plan.jobs.values() if job is not self.publish}
        alike: dict[str, list[str]] = {}
        for rule in workflow.rules:
            if rule.name in jobs and not workflow.is_local(rule):
                resources = sorted((name, value.raw) for name, value in rule.resources.items())
                request = repr((resources, jobs[rule.name].arguments["device"]))
                alike.setdefault(request, []).append(rule.name)
        chosen = {"train" if "train" in rules else rules[0]: rules for rules in alike.values()}
        if not chosen:
            name = next((name for name in ("train", "translate") if name in jobs), next(iter(jobs)))
            chosen = {name: [name]}
        write_json(self.store.root / _CHOSEN, chosen, FORMAT)
        return [str(self.marker(jobs[name])) for name in chosen]


def chosen_jobs(store: Store) -> dict[str, list[str]]:
    """Map the rule of each chosen job to all the rules that request the same resources.

    The result is empty until Snakemake has chosen the jobs.
    """
    file = store.root / _CHOSEN
    return read_json(file, FORMAT) if file.exists() else {}
