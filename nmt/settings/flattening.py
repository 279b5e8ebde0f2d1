"""Flattens a system's settings into the parameters of its MLflow run."""

from pathlib import Path
from typing import Any

from nmt.settings.section import AUTO, Section
from nmt.settings.system import System

_WITHOUT_TRAINING = (
    "languages",
    "ensemble",
    "decoding",
    "scoring",
    "export",
    "pretrained",
    "prompt",
    "glossary",
    "memory",
)
_WITHOUT_A_MODEL = ("languages", "scoring", "command", "translations")
# These settings are left out while they are `auto`. nmt's first release did not have them, and
# listing them would make the MLflow runs that it logged look outdated.
_ONLY_IF_SET = ("augmentation.terms", "augmentation.matches", "decoding.corrections")


def flatten(system: System) -> dict[str, Any]:
    """The settings that apply to `system`, by dotted name such as `training.epochs`.

    Corpus paths are left out, since files may be moved.
    """
    data, params = system.data, dict[str, Any]()
    if not (system.pretrained or system.is_outside):
        params = {
            "data.train": ", ".join(sorted(data.train)),
            "data.exclude": ", ".join(data.excluded),
            **{f"data.train.{name}.weight": corpus.weight for name, corpus in data.train.items()},
            **{f"data.train.{name}.ratio": c.ratio for name, c in data.train.items() if c.ratio},
        }
    inherits = system.start or system.combination
    for name, section in system:
        idle = name == "backtranslation" and not section.monolingual
        idle |= name not in _WITHOUT_A_MODEL and system.is_outside
        idle |= name not in _WITHOUT_TRAINING and not (system.trains or system.is_outside)
        idle |= name == "multilingual" and not system.is_multilingual
        idle |= bool(inherits) and name in ("subwords", "model")
        if section is data or not section or idle:
            continue
        if isinstance(section, Section):
            params |= _flatten(section, name)
        elif isinstance(section, dict):
            params |= {f"{name}.{key}": value for key, value in section.items()}
        elif name in ("glossary", "memory") and isinstance(section, str):
            params[name] = Path(section).name
        else:
            params[name] = section
    if "tokenization.placeholders" in params:  # the planner has turned it on if it is needed
        params["tokenization.placeholders"] = bool(system.tokenization.placeholders)
    if system.is_multilingual or system.is_separate:
        params["multilingual"] = system.is_multilingual
    if inherits:
        params["model.dropout"] = "auto" if system.model.dropout is None else system.model.dropout
    return params


def _flatten(section: Section, prefix: str) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for name, value in section.effective().items():
        key = f"{prefix}.{name}"
        if isinstance(value, Section):
            params |= _flatten(value, key)
        elif isinstance(value, dict) or (
            value and isinstance(value, list) and isinstance(value[0], Section)
        ):
            params[key] = str(section.identity()[name])
        elif isinstance(value, list):
            params[key] = ", ".join(map(str, sorted(value) if name == "monolingual" else value))
        elif value is not None:
            params[key] = value
        elif AUTO in type(section).model_fields[name].metadata and key not in _ONLY_IF_SET:
            params[key] = "auto"
    return params
