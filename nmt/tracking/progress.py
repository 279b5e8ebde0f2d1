"""Whether MLflow has everything, answered without importing MLflow or reaching a server."""

from nmt.plan.plan import Plan
from nmt.plan.store import Store


def is_up_to_date(store: Store, plan: Plan) -> bool:
    """False if a sync has something to send, or to restore in the output folder's MLflow store."""
    return bool(plan.tracking) or (store.output / "mlflow.db").exists()
