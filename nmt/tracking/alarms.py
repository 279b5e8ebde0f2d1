"""Alarms: warnings that are repeated with the final scores, even if their jobs ran long before."""

from nmt.plan.jobs import Job
from nmt.plan.plan import Plan
from nmt.plan.store import Store
from nmt.tracking.journal import Journal, Record


def alarm_line(job: Job, record: Record) -> str:
    return f"{job.stage} {job.name}: {record['text']}"


def alarms(store: Store, plan: Plan) -> list[str]:
    return [
        alarm_line(job, record)
        for job in plan.jobs.values()
        for record in Journal(store.journal(job.key)).last_attempt()
        if record["kind"] == "alarm"
    ]
