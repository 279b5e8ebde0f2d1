"""Print every run of an MLflow store as JSON."""

import json
import os
import sys

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
from mlflow import MlflowClient

client = MlflowClient(sys.argv[1])
runs = [
    {
        "experiment": experiment.name,
        "name": run.info.run_name,
        "status": run.info.status,
        "params": run.data.params,
        "tags": run.data.tags,
        "metrics": {
            name: sorted(
                (m.step, m.value) for m in client.get_metric_history(run.info.run_id, name)
            )
            for name in run.data.metrics
        },
        "artifacts": run.info.artifact_uri,
    }
    for experiment in client.search_experiments()
    for run in client.search_runs([experiment.experiment_id])
]
print(json.dumps(runs))
