"""Finds which version of the rules for `auto` settings an output folder uses.

A new folder uses the latest version. A folder with trainings keeps the version that they used, so
that an upgrade retrains nothing, and a system that is added later can be compared with the others.
"""

from collections.abc import Iterator
from typing import Any

from nmt.plan.arguments.training import FIRST_RULES, LATEST_RULES
from nmt.plan.plan import Plan
from nmt.plan.receipts import receipts_of
from nmt.plan.store import Store


def auto_rules_of(store: Store) -> int:
    earlier = next(_earlier_trainings(store), None)
    return LATEST_RULES if earlier is None else earlier.get("auto_rules", FIRST_RULES)


def _earlier_trainings(store: Store) -> Iterator[dict[str, Any]]:
    """Yield the arguments of each finished `train` job, then of each in the last saved plan."""
    yield from (receipt.arguments for receipt in receipts_of("train", store))
    if plan := Plan.load_if_whole(store):
        yield from (job.arguments for job in plan.jobs.values() if job.stage == "train")
