"""Logging a model folder to MLflow, as a pyfunc model that takes and returns raw text."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import nmt
from nmt.plan.store import MODEL
from nmt.tracking.connection import long_timeout
from nmt.tracking.sync_state import fingerprint_of_artifacts, local_path

REGISTERED = "registered_as"
_ADDRESS, _ID, _FILES = "model", "nmt.model_id", "nmt.model_files"  # tags of the model's run

# The logged model's pip requirements. nmt's code is bundled with the model instead, because `pip
# install nmt` would fetch an unrelated project.
_REQUIREMENTS = (
    *("langcodes", "language_data", "numpy", "pydantic", "pyyaml", "rapidfuzz", "regex"),
    *("sacremoses", "safetensors", "sentencepiece", "sentencex", "torch"),
)


def has_model(run: Any) -> bool:
    return _ADDRESS in run.data.tags


def log_model(client: Any, run: Any, folder: Path) -> None:
    """Upload a run's model as the logged model that `runs:/<id>/model` refers to.

    Servers before MLflow 3 have no logged models, so there the files become artifacts of the run.
    """
    from mlflow.entities import LoggedModelOutput

    run_id, model_id = run.info.run_id, run.data.tags.get(_ID)
    if not model_id and (model_id := _logged_model(client, run)):
        client.set_tag(run_id, _ID, model_id)
    _upload(client, run, model_id, folder)
    if model_id:
        client.finalize_logged_model(model_id, "READY")
        if not client.get_run(run_id).outputs.model_outputs:
            client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
    client.set_tag(run_id, _ADDRESS, f"runs:/{run_id}/{MODEL}")


def restore_model(client: Any, run: Any, folder: Path) -> None:
    """Upload a model again if its copy in the local MLflow store has missing or truncated files."""
    from mlflow.exceptions import MlflowException

    model_id, recorded = run.data.tags.get(_ID), run.data.tags.get(_FILES)
    try:
        location = _location(client, run, model_id)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return  # the user has deleted the model
    found = fingerprint_of_artifacts(location)
    # nmt's first release recorded no fingerprint, so such a copy is compared with `folder`.
    if not recorded and _is_complete_copy(local_path(location), folder):
        client.set_tag(run.info.run_id, _FILES, found)
    elif found != recorded:
        _upload(client, run, model_id, folder)


def register(client: Any, run: Any, name: str, same_model: list[Any]) -> None:
    """Add a run's model to MLflow's model registry as a new version of `name`.

    No version is added if this run has one already, or if one of `same_model` has. Those are the
    superseded runs that hold the same model.
    """
    from mlflow.exceptions import MlflowException

    run_id = run.info.run_id
    with suppress(MlflowException):  # the name is already registered
        client.create_registered_model(name)
    queries = (f"run_id = '{each.info.run_id}'" for each in (run, *same_model))
    if not any(v.name == name for query in queries for v in client.search_model_versions(query)):
        model_id = client.get_run(run_id).data.tags.get(_ID)
        source = _location(client, run, model_id)
        client.create_model_version(name, source, run_id, model_id=model_id)
    client.set_tag(run_id, REGISTERED, name)


def _logged_model(client: Any, run: Any) -> str | None:
    """The id of a new logged model for a run, or of the one that an interrupted sync created."""
    from mlflow.exceptions import MlflowException

    experiment, run_id = run.info.experiment_id, run.info.run_id
    tags = {name: run.data.tags[name] for name in ("system", "seed")}
    try:
        found = client.search_logged_models([experiment], f"source_run_id = '{run_id}'")
        found = [model for model in found if model.name == MODEL]
        model = found[0] if found else client.create_logged_model(experiment, MODEL, run_id, tags)
    except MlflowException as error:
        if error.error_code != "ENDPOINT_NOT_FOUND":
            raise
        return None
    return model.model_id


def _location(client: Any, run: Any, model_id: str | None) -> str:
    if model_id:
        return client.get_logged_model(model_id).artifact_location
    return f"{run.info.artifact_uri}/{MODEL}"


def _is_complete_copy(uploaded: Path, folder: Path) -> bool:
    """Whether an uploaded model has its `MLmodel` file, and every file of `folder` at full size."""
    copies = {
        uploaded / "data" / file.relative_to(folder.parent): file.stat().st_size
        for file in folder.rglob("*")
        if file.is_file()
    }
    sizes = copies | {uploaded / "MLmodel": 1}
    return all(path.is_file() and path.stat().st_size >= size for path, size in sizes.items())


def _upload(client: Any, run: Any, model_id: str | None, folder: Path) -> None:
    with _packaged(folder, run.info.run_id, model_id) as package, long_timeout():
        if model_id:
            client.log_model_artifacts(model_id, package)
        else:
            client.log_artifacts(run.info.run_id, package, MODEL)
    if (location := _location(client, run, model_id)).startswith("file:"):
        client.set_tag(run.info.run_id, _FILES, fingerprint_of_artifacts(location))


@contextmanager
def _packaged(folder: Path, run_id: str, model_id: str | None) -> Iterator[str]:
    """A temporary folder that holds the model in MLflow's format."""
    from mlflow import pyfunc
    from mlflow.models import Model, ModelSignature
    from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

    needs = (*_REQUIREMENTS, "transformers") if any(folder.rglob("config.json")) else _REQUIREMENTS
    text = Schema([ColSpec("string")])
    languages = ParamSchema([ParamSpec(side, "string", "") for side in ("source", "target")])
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        # No input example is given, because MLflow would run it, which would load torch in the
        # relay.
        warnings.filterwarnings("ignore", ".*input example")
        pyfunc.save_model(
            f"{scratch}/model",
            loader_module="nmt.serving",
            data_path=str(folder),
            code_paths=[str(Path(nmt.__file__).parent)],
            mlflow_model=Model(MODEL, run_id, model_id=model_id),
            signature=ModelSignature(text, text, languages),
            pip_requirements=[
                f"{name}=={metadata.version(name).partition('+')[0]}" for name in needs
            ],
        )
        yield f"{scratch}/model"
