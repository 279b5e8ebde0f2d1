"""Loads a YAML file as an `Experiment`, and checks it."""

from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from nmt.errors import UserError
from nmt.settings import checks, grid, named_models
from nmt.settings.back_ends import with_back_ends
from nmt.settings.conflicts import conflicts
from nmt.settings.document import Document, Place
from nmt.settings.experiment import Experiment, GlobalSettings
from nmt.settings.inheritance import with_inherited_text
from nmt.settings.kinds import ignored_top_level
from nmt.settings.locations import is_url
from nmt.settings.problems import explain
from nmt.settings.section import Section
from nmt.settings.system import System

S = TypeVar("S", bound=Section)


def load_experiment(path: Path, overrides: dict[str, Any] | None = None) -> Experiment:
    """Read and check a configuration. `overrides`, as from `--config`, replace its settings."""
    document = Document(path)
    experiment, common = read_experiment(document, overrides)
    checks.check_languages(experiment, common, document)
    checks.check_data(experiment, common, document)
    named_models.check_names(experiment, document)
    checks.check_systems(experiment, document)
    checks.check_backtranslation(experiment, common, document)
    named_models.check_fit(with_back_ends(experiment), common, document)
    experiment = with_inherited_text(experiment)
    for name, system in experiment.systems.items():
        for problem in () if system.is_outside else conflicts(system):
            raise document.error(() if problem in conflicts(common) else ("systems", name), problem)
    ignored = ignored_top_level(experiment, common)
    warnings = (document.describe((section,), problem) for section, problem in ignored)
    return replace(experiment, warnings=tuple(warnings))


def read_experiment(
    document: Document, overrides: dict[str, Any] | None = None
) -> tuple[Experiment, System]:
    """Return the experiment, and its top-level settings as a `System`. No data file is checked."""
    content = merge(document.content, overrides or {})
    sections = {
        key: value for key, value in content.items() if key not in GlobalSettings.model_fields
    }
    settings = _global_settings(content, document)
    common = _system(sections, document, ())
    systems = {
        name: _system(merge(sections, changes or {}), document, ("systems", name))
        for name, changes in _with_grids(settings, document).items()
    }
    baseline = settings.baseline or ("baseline" if "baseline" in systems else next(iter(systems)))
    if baseline not in systems:
        raise document.error(
            ("baseline",), f"is not the name of a system. The systems are: {', '.join(systems)}"
        )
    experiment = Experiment(
        name=settings.name,
        output=Path(settings.output).expanduser().absolute(),
        tracking=settings.tracking,
        seeds=settings.seeds,
        languages=common.languages,
        systems=_with_one_split(systems, document),
        folder=document.path.absolute().parent,
        baseline=baseline,
    )
    return experiment, common


def load_global_settings(path: Path, overrides: dict[str, Any] | None = None) -> GlobalSettings:
    """Read only the experiment-wide settings, for commands that do not need the data."""
    document = Document(path)
    return _global_settings(merge(document.content, overrides or {}), document)


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Merge `changes` into a copy of `base`, recursively. None removes a key that `base` has."""
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = merge(base[key], value)
        elif value is None and key in base:
            del merged[key]
        else:
            merged[key] = value
    return merged


def _validate(section: type[S], content: dict[str, Any], document: Document, place: Place) -> S:
    try:
        return section.model_validate(content)
    except ValidationError as invalid:
        errors = invalid.errors()
        # If there are unknown keys, report only those. A misspelt key would otherwise be reported
        # twice: as unknown, and as a required key that is missing.
        errors = [error for error in errors if error["type"] == "extra_forbidden"] or errors
        lines = [document.describe((*place, *e["loc"]), explain(e, section)) for e in errors]
        raise UserError("\n".join(lines)) from None


def _global_settings(content: dict[str, Any], document: Document) -> GlobalSettings:
    own = {key: value for key, value in content.items() if key in GlobalSettings.model_fields}
    return _validate(GlobalSettings, own, document, ())


def _with_grids(settings: GlobalSettings, document: Document) -> dict[str, Any]:
    systems: list[tuple[str, Any]] = []
    general = {"": {"grid": settings.grid}} if settings.grid else {}
    for name, given in (settings.systems | general).items():
        own = {key: value for key, value in (given or {}).items() if key != "grid"}
        try:
            variants = grid.expand(given["grid"], name) if given and "grid" in given else {name: {}}
        except ValueError as error:
            place = ("systems", name, "grid") if name else ("grid",)
            raise document.error(place, str(error)) from None
        systems += [(variant, merge(own, changes)) for variant, changes in variants.items()]
    if len(dict(systems)) < len(systems):
        raise document.error(
            ("systems",),
            "a system has the same name as one that a grid generates. Rename that system",
        )
    return _validate(GlobalSettings, {"systems": dict(systems)}, document, ()).systems


def _system(content: dict[str, Any], document: Document, place: Place) -> System:
    system = _validate(System, content, document, place)
    data = system.data
    if not is_url(data.root):
        root = document.path.absolute().parent / Path(data.root).expanduser()
        data = data.model_copy(update={"root": str(root)})
    files = {
        name: str(document.path.absolute().parent / Path(file).expanduser())
        for name in ("glossary", "memory")
        if isinstance(file := getattr(system, name), str)
    }
    return system.model_copy(update={"data": data, **files})


def _with_one_split(systems: dict[str, System], document: Document) -> dict[str, System]:
    """Default `data.split.corpora` to the corpora that all systems have.

    All systems then hold out the same dev and test sets, so their scores are comparable.
    """
    splitting = {
        n: s.data for n, s in systems.items() if s.data.held_out and not s.data.split.corpora
    }
    files = [
        {
            n: (data.root, c.path, c.source, c.target, c.mtdata, c.align)
            for n, c in data.train.items()
        }
        for data in splitting.values()
    ]
    for name, data in splitting.items():
        shared = [c for c in files[0] if all(other.get(c) == files[0][c] for other in files)]
        if not shared:
            raise document.error(
                ("data",),
                "needs `dev`, since the systems share no corpus to hold it out of. A shared corpus "
                "has the same name, files and `align` settings in every system",
            )
        data = data.model_copy(update={"split": data.split.model_copy(update={"corpora": shared})})
        systems = systems | {name: systems[name].model_copy(update={"data": data})}
    return systems
