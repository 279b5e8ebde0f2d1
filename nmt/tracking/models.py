"""A model folder as an MLflow model, raw text in and out."""

import tempfile
import warnings
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import nmt

# It carries nmt's code, since an installation by name would fetch another project.
_NEEDS = (
    *("langcodes", "language_data", "numpy", "pydantic", "pyyaml", "regex", "sacremoses"),
    *("safetensors", "sentencepiece", "sentencex", "torch"),
)


def log_model(client: Any, run: Any, folder: Path) -> None:
    """As `runs:/<id>/model`."""
    from mlflow import pyfunc
    from mlflow.models import Model, ModelSignature
    from mlflow.types import ColSpec, Schema

    text = Schema([ColSpec("string")])
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        # MLflow would run an example, and so load torch beside every run.
        warnings.filterwarnings("ignore", ".*input example")
        pyfunc.save_model(
            f"{scratch}/model",
            loader_module="nmt.serving",
            data_path=str(folder),
            code_paths=[str(Path(nmt.__file__).parent)],
            mlflow_model=Model("model", run.info.run_id),
            signature=ModelSignature(text, text),
            pip_requirements=[
                f"{name}=={metadata.version(name).partition('+')[0]}" for name in _NEEDS
            ],
        )
        client.log_artifacts(run.info.run_id, f"{scratch}/model", "model")


def register(client: Any, run: Any, name: str) -> None:
    from mlflow.exceptions import MlflowException

    with suppress(MlflowException):  # it exists
        client.create_registered_model(name)
    client.create_model_version(name, f"{run.info.artifact_uri}/model", run.info.run_id)
