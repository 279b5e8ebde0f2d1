"""Prints docs/configuration.md from the settings themselves: `make docs`."""

import inspect
import json
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from nmt.architectures import FAMILIES
from nmt.filters import FILTERS
from nmt.metrics import METRICS
from nmt.settings.cleaning import Cleaning
from nmt.settings.corpora import AnyCorpus
from nmt.settings.data import Data
from nmt.settings.decoding import Scoring
from nmt.settings.experiment import Outline, System
from nmt.settings.languages import Languages
from nmt.settings.model import Model
from nmt.settings.section import AUTO, Section, sections_in

_OF_A_CORPUS = AnyCorpus, Languages
INTRODUCTION = """\
# Configuration

<!-- Generated from nmt/settings by `make docs`. -->

One YAML file describes an experiment. Only `languages` and `data.train` are needed.
Relative files start at the YAML file's folder, and `output` at the folder you run in.

A stage chooses each `auto` value, says why in its log, and records it in MLflow. A setting
marked † changes how a job runs, not what it makes, so changing it reruns nothing.
`snakemake --config 'training={epochs: 2}'` lays settings over the file's.
"""


def reference() -> str:
    return "\n".join([INTRODUCTION, *_describe(Outline, ""), *_describe(System, "")])


def _describe(section: type[Section], path: str) -> Iterator[str]:
    yield (
        f"## `{path}`\n"
        if path
        else f"## {'A system' if section is System else 'The experiment'}\n"
    )
    yield f"{inspect.cleandoc(section.__doc__ or '')}\n"
    yield from _registered(section)
    yield "| Setting | Default | Meaning |\n|---|---|---|"
    for name, field in _own_fields(section).items():
        if field.description:
            mark = " †" if name in section.operational else ""
            choices = ", ".join(f"`{choice}`" for choice in choices_in(field.annotation))
            meaning = " ".join(field.description.split()) + (f" ({choices})" if choices else "")
            yield f"| `{name}`{mark} | {_default(field)} | {meaning} |"
    yield ""
    yield from _subsections(section, path and f"{path}.")


def _registered(section: type[Section]) -> Iterator[str]:
    """A table of the filters, metrics or architectures that the section chooses among."""
    if section is Cleaning:
        yield "| Filter | Drops a pair if |\n|---|---|"
        yield from (f"| `{name}` | {_summary(kind)} |" for name, kind in FILTERS.items())
    elif section is Scoring:
        yield "| Metric | Meaning |\n|---|---|"
        yield from (f"| `{name}` | {_summary(kind)} |" for name, kind in METRICS.items())
    elif section is Model:
        yield "| Architecture | Meaning | Dimensions | Presets |\n|---|---|---|---|"
        for name, family in FAMILIES.items():
            dimensions = ", ".join(f"`{dimension}`" for dimension in family.dimensions)
            presets = "; ".join(
                f"`{preset}` {sizes}" + "".join(f", `{s}`" for s in family.switches.get(preset, ()))
                for preset, sizes in family.presets.items()
            )
            yield f"| `{name}` | {_summary(family)} | {dimensions} | {presets} |"
    else:
        return
    yield ""


def _summary(kind: type) -> str:
    return " ".join((kind.__doc__ or "").split())


def _subsections(section: type[Section], prefix: str) -> Iterator[str]:
    for name, field in _own_fields(section).items():
        for inner in sections_in(field.annotation):
            entry = ".<name>" if get_origin(field.annotation) is dict else ""
            is_repeated = (section, name) == (Data, "test") or (section, inner) == _OF_A_CORPUS
            if not is_repeated:
                title = "dev`, `data.test.<name>" if name == "dev" else f"{name}{entry}"
                yield from _describe(inner, f"{prefix}{title}")
    if section is Data:
        yield from _describe(AnyCorpus, f"{prefix}<any corpus>")


def _own_fields(section: type[Section]) -> dict[str, FieldInfo]:
    is_kind = section is not AnyCorpus and issubclass(section, AnyCorpus)
    shared = AnyCorpus.model_fields if is_kind else {}
    return {name: field for name, field in section.model_fields.items() if name not in shared}


def choices_in(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for argument in get_args(annotation) for choice in choices_in(argument)]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if AUTO in field.metadata:
        return "`auto`"
    value = field.get_default(call_default_factory=True)
    if value in (None, [], {}):
        return "none"
    return "`" + json.dumps(value).replace('"', "") + "`"


if __name__ == "__main__":
    print(reference(), end="")
