"""A system's settings as the flat parameters that MLflow compares."""

from typing import Any

from nmt.settings.experiment import System
from nmt.settings.section import AUTO, Section


def flatten(system: System) -> dict[str, Any]:
    """Dotted names and values. Files are left out, since they can move without changing."""
    data = system.data
    params = {
        "data.train": ", ".join(sorted(data.train)),
        "data.exclude": ", ".join(data.excluded),
        **{f"data.train.{name}.weight": corpus.weight for name, corpus in data.train.items()},
    }
    for name, section in system:
        unused = name == "backtranslation" and not section.monolingual
        if section is not data and not unused:
            params |= _flatten(section, name)
    return params


def _flatten(section: Section, prefix: str) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for name, value in section.effective().items():
        key = f"{prefix}.{name}"
        if isinstance(value, Section):
            params |= _flatten(value, key)
        elif isinstance(value, list):
            params[key] = ", ".join(sorted(value))
        elif value is not None:
            params[key] = value
        elif AUTO in type(section).model_fields[name].metadata:
            params[key] = "auto"
    return params
