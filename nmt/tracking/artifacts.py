"""Uploading an MLflow run's small artifacts: its configuration, attention plots and texts."""

from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

import yaml

from nmt.plan.plan import Run
from nmt.plan.store import MODEL
from nmt.tracking.pictures import attention_picture
from nmt.tracking.sync_state import digest_of, fingerprint_of_artifacts
from nmt.tracking.views import RunView

# The tag that records what was uploaded: the journal's bookmark, a digest of the texts, and a
# fingerprint of the uploaded files.
_SENT = "nmt.files"


def send_files(client: Any, view: RunView, run: Any, is_local: bool) -> None:
    """Upload new artifacts. If MLflow's store is local, also replace missing or truncated ones."""
    run_id, journal = run.info.run_id, view.history.journal

    def fingerprint() -> str:
        return fingerprint_of_artifacts(run.info.artifact_uri, MODEL) if is_local else "remote"

    sent = run.data.tags.get(_SENT, "  ")
    bookmark, sent_texts, files = sent.split(" ")
    if files != fingerprint():
        bookmark = sent_texts = ""
    config = view.planned and _resolved_config(view.planned, view.params, run.data.params)
    if (texts := digest_of([view.artifacts, config])) != sent_texts:
        for name, text in view.artifacts.items():
            client.log_text(run_id, text, name)
        if config:
            text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
            client.log_text(run_id, text, "config.yaml")
    if view.has_curves and bookmark != view.history.bookmark:
        for record, _ in journal.stream(journal.offset_of(bookmark)):
            if record["kind"] == "sample":
                name = f"samples/{record['number']}/step{record['step']:07}.svg"
                client.log_text(run_id, attention_picture(record), name)
    if (state := f"{view.history.bookmark} {texts} {fingerprint()}") != sent:
        client.set_tag(run_id, _SENT, state)


def _resolved_config(run: Run, params: dict[str, Any], shown: dict[str, str]) -> dict[str, Any]:
    """The run's configuration, with each `auto` replaced by the value that a stage chose.

    If a damaged journal has lost a value, it is taken from `shown`, the params already in MLflow.
    """
    config = deepcopy(run.config)
    system = next(iter(config["systems"].values()))
    for name, value in run.params.items():
        if value == "auto" and (name in params or name in shown):
            *sections, setting = name.split(".")
            chosen = params[name] if name in params else yaml.safe_load(shown[name])
            reduce(getitem, sections, system)[setting] = chosen
    return config
