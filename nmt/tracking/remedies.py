"""The messages for a failed sync: what went wrong, and what the user can do about it."""

from nmt.errors import first_line
from nmt.plan.plan import Plan
from nmt.plan.store import Store
from nmt.tracking.connection import LOCAL_URI
from nmt.tracking.database import ARTIFACTS, DATABASE

_THEN = "Nothing is lost: the next run or `nmt sync` sends the rest."
_FULL = ("disk is full", "No space left", "quota exceeded", "File too large")


def for_records(error: Exception, store: Store, plan: Plan) -> str:
    """The message for an error from MLflow's database or server."""
    text, database = str(error), plan.tracking or store.output / DATABASE
    if "database schema" in text:
        return (
            "Another version of MLflow wrote this store. If that version was older, go to "
            f"{store.output} and run `mlflow db upgrade {plan.tracking or LOCAL_URI}`. If it was "
            "newer, upgrade MLflow. Then run `nmt sync` to send the records."
        )
    if "database is locked" in text:
        remedy = f"Close the program that has locked {database}."
    elif any(sign in text for sign in _FULL):
        remedy = "Free some disk space."
    elif plan.tracking:
        remedy = "Check that the store which `tracking` names is running and can be reached."
    else:
        remedy = f"Check that {database} and its folder are writable, on a disk with free space."
    return f"MLflow could not be updated ({_cause(error)}). {remedy} {_THEN}"


def for_artifacts(error: Exception, store: Store, plan: Plan) -> str:
    """The message for a failed upload of artifacts, by which time the metrics have been sent."""
    if any(sign in str(error) for sign in _FULL):
        remedy = "Free some disk space, also in the folder for temporary files."
    elif plan.tracking:
        remedy = "Check that the artifact store of `tracking` is writable and can be reached."
    else:
        remedy = (
            f"Make {store.output / ARTIFACTS} a folder that is writable, including its subfolders."
        )
    return (
        f"MLflow has the metrics, params and status, but not all artifacts and models "
        f"({_cause(error)}). {remedy} {_THEN}"
    )


def _cause(error: Exception) -> str:
    return first_line(error)[:300]
