"""The configuration reference, which is built from the settings' own docstrings and defaults.

`nmt settings` prints it as text. Running this module prints it as Markdown, for the manual.
"""

import inspect
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from nmt.architectures import FAMILIES
from nmt.filters import FILTERS
from nmt.metrics import METRICS
from nmt.settings.cleaning import Cleaning
from nmt.settings.corpora import AnyCorpus
from nmt.settings.data import Data
from nmt.settings.decoding import Scoring
from nmt.settings.experiment import GlobalSettings
from nmt.settings.languages import Languages
from nmt.settings.model import Model
from nmt.settings.section import AUTO, Section, sections_in
from nmt.settings.system import System

INTRODUCTION = """\
One YAML file describes an experiment. Only `languages` and `data.train` are required. Paths are
relative to the YAML file's folder, except `output`, which is relative to the folder you run in.

A setting left at `auto` is chosen by the job that needs it. The job's log gives the value and the
reason, and MLflow records the value.

To override settings for one run, add an option such as `--config 'training={epochs: 2}'` to
`nmt run`. To look up one section or setting, run `nmt settings training` or `nmt settings epochs`.\
"""
_PAGE = f"""\
# Configuration

<!-- Generated from nmt/settings by `make docs`. -->

{INTRODUCTION}

A setting marked † changes how a job runs and not its result, so changing it reruns nothing.
"""
_TITLES = {GlobalSettings: "The experiment", System: "A system"}
ANY_CORPUS = "data.<any corpus>"

Table = list[tuple[str, ...]]
"""Rows of cells. The first row has the headings."""


@dataclass(frozen=True)
class Setting:
    """One setting's entry in the reference. `default`, `help` and `choices` are Markdown."""

    path: str
    default: str
    help: str
    choices: str
    is_operational: bool

    @classmethod
    def of(cls, section: type[Section], path: str) -> "Setting":
        """The setting of `section` that has the dotted name `path`."""
        field = section.model_fields[name := path.rpartition(".")[2]]
        choices = ", ".join(f"`{choice}`" for choice in choices_in(field.annotation))
        help = _one_line(field.description)
        return cls(path, _default(field), help, choices, name in section.operational)


@dataclass(frozen=True)
class Chapter:
    """One section's part of the reference, without its subsections."""

    title: str
    description: str
    table: Table
    """The filters, metrics or architectures that the section chooses among, if it has any."""
    settings: list[Setting]


def chapters() -> list[Chapter]:
    """The whole reference."""
    return [*chapters_of(GlobalSettings, ""), *chapters_of(System, "")]


def chapters_of(section: type[Section], path: str) -> Iterator[Chapter]:
    """The chapter of the section at the dotted name `path`, and those of its subsections."""
    prefix, fields = path and f"{path}.", _own_fields(section)
    title = "`data.dev`, `data.test.<name>`" if path == "data.dev" else f"`{path}`"
    yield Chapter(
        _TITLES.get(section, title),
        inspect.cleandoc(section.__doc__ or ""),
        _choices_table(section),
        [Setting.of(section, prefix + name) for name in fields if fields[name].description],
    )
    for name, field in fields.items():
        for inner in sections_in(field.annotation):
            # Skip test sets and a corpus's `languages`, which are described under `data.dev` and
            # the top-level `languages`.
            if (section, name) != (Data, "test") and (section, inner) != (AnyCorpus, Languages):
                yield from chapters_of(inner, path_of_section(prefix + name, field))
    if section is Data:
        yield from chapters_of(AnyCorpus, ANY_CORPUS)


def path_of_section(path: str, field: FieldInfo) -> str:
    """The dotted name of the section that the field at `path` holds.

    If the field maps names to sections, `.<name>` is appended, as in `data.train.<name>`.
    """
    return f"{path}.<name>" if get_origin(field.annotation) is dict else path


def choices_in(annotation: Any) -> list[str]:
    """The values of every `Literal` within a type annotation."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for argument in get_args(annotation) for choice in choices_in(argument)]


def reference() -> str:
    """The whole reference as a Markdown page."""
    blocks = [_PAGE]
    for chapter in chapters():
        settings: Table = [("Setting", "Default", "Meaning"), *map(_row, chapter.settings)]
        blocks += [f"## {chapter.title}\n", f"{chapter.description}\n"]
        blocks += [_markdown(table) for table in (chapter.table, settings) if table]
    return "\n".join(blocks)


def _row(setting: Setting) -> tuple[str, ...]:
    name = f"`{setting.path.rpartition('.')[2]}`" + " †" * setting.is_operational
    meaning = f"{setting.help} ({setting.choices})" if setting.choices else setting.help
    return name, setting.default, meaning


def _markdown(table: Table) -> str:
    headings, *rows = (f"| {' | '.join(row)} |\n" for row in table)
    return "".join([headings, "|---" * len(table[0]) + "|\n", *rows])


def _choices_table(section: type[Section]) -> Table:
    def rows(registered: dict[str, Any]) -> Table:
        return [(f"`{name}`", _one_line(kind.__doc__)) for name, kind in registered.items()]

    if section is Cleaning:
        return [("Filter", "Drops a pair if"), *rows(FILTERS)]
    if section is Scoring:
        return [("Metric", "Meaning"), *rows(METRICS)]
    if section is not Model:
        return []
    table: Table = [("Architecture", "Meaning", "Dimensions", "Presets")]
    for row, family in zip(rows(FAMILIES), FAMILIES.values(), strict=True):
        dimensions = ", ".join(f"`{dimension}`" for dimension in family.dimensions)
        presets = "; ".join(
            f"`{preset}` {sizes}" + "".join(f", `{s}`" for s in family.switches.get(preset, ()))
            for preset, sizes in family.presets.items()
        )
        table.append((*row, dimensions, presets))
    return table


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _own_fields(section: type[Section]) -> dict[str, FieldInfo]:
    """A section's fields, without those that all corpora share, which have their own chapter."""
    is_corpus = section is not AnyCorpus and issubclass(section, AnyCorpus)
    shared = AnyCorpus.model_fields if is_corpus else {}
    return {name: field for name, field in section.model_fields.items() if name not in shared}


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if AUTO in field.metadata:
        return "`auto`"
    value = field.get_default(call_default_factory=True)
    if value in (None, [], {}):
        return "unset"
    return "`" + json.dumps(value).replace('"', "") + "`"


if __name__ == "__main__":
    print(reference(), end="")
