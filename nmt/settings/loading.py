"""From a YAML file to an experiment that is known to be sound."""

import os
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from nmt.errors import UserError
from nmt.settings.backtranslation import Backtranslation
from nmt.settings.data import Data, is_url
from nmt.settings.document import Document, Place
from nmt.settings.experiment import Experiment, Outline, System
from nmt.settings.problems import explain
from nmt.settings.section import Section

S = TypeVar("S", bound=Section)

# A system's folder would collide with these in the output folder.
RESERVED_NAMES = ("logs", "mlartifacts", "mlflow.db", "report.html", "scores.tsv")


def load_experiment(path: Path, overrides: dict[str, Any] | None = None) -> Experiment:
    """Read and check a configuration. `overrides` are laid over it, as from `--config`."""
    document = Document(path)
    content = merge(document.content, overrides or {})
    sections = {key: value for key, value in content.items() if key not in Outline.model_fields}
    outline = _validate(
        Outline, {key: value for key, value in content.items() if key not in sections}, document, ()
    )
    common = _system(sections, document, ())
    experiment = Experiment(
        name=outline.name,
        output=Path(outline.output).expanduser().absolute(),
        tracking=outline.tracking,
        seeds=outline.seeds,
        languages=common.languages,
        systems={
            name: _system(merge(sections, changes or {}), document, ("systems", name))
            for name, changes in outline.systems.items()
        },
    )
    _check_systems(experiment, document)
    return experiment


def load_outline(path: Path) -> Outline:
    """Read only the experiment's own settings, for commands that need none of its data."""
    document = Document(path)
    own = {key: value for key, value in document.content.items() if key in Outline.model_fields}
    return _validate(Outline, own, document, ())


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Lay `changes` over `base`, key by key. None removes a key that `base` has."""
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
        # A misspelt key also makes the right one missing: name the cause alone.
        errors = [error for error in errors if error["type"] == "extra_forbidden"] or errors
        lines = [document.describe((*place, *e["loc"]), explain(e, section)) for e in errors]
        raise UserError("\n".join(lines)) from None


def _system(content: dict[str, Any], document: Document, place: Place) -> System:
    system = _validate(System, content, document, place)
    data = system.data
    if not is_url(data.root):
        root = document.path.absolute().parent / Path(data.root).expanduser()
        data = data.model_copy(update={"root": str(root)})
    _check_files(data, document, (*place, "data"))
    return system.model_copy(update={"data": data})


def _check_files(data: Data, document: Document, place: Place) -> None:
    for entry, files in data.files().items():
        for file in files:
            location = data.locate(file)
            if is_url(location):
                if file in data.checksums:
                    continue
                problem = f"{location} needs its SHA-256 under `data.checksums`, as {file!r}"
            elif not Path(location).exists():
                problem = f"there is no file {location}"
            elif not (Path(location).is_file() and os.access(location, os.R_OK)):
                problem = f"{location} is not a file that you can read"
            else:
                continue
            raise document.error((*place, *entry), problem)


def _check_systems(experiment: Experiment, document: Document) -> None:
    systems = experiment.systems
    for name, system in systems.items():
        if name.casefold() in RESERVED_NAMES:
            raise document.error(("systems", name), "the output folder needs this name for itself")
        if system.languages not in (experiment.languages, experiment.languages.swapped()):
            raise document.error(
                ("systems", name, "languages"), "must be the experiment's two, in either order"
            )
    try:
        TopologicalSorter({name: system.builds_on for name, system in systems.items()}).prepare()
    except CycleError as error:
        cycle = " → ".join(error.args[1])
        raise document.error(
            ("systems",), f"these build on each other in a cycle: {cycle}"
        ) from None

    backtranslating = [name for name in systems if systems[name].backtranslation.monolingual]
    for name, system in systems.items():
        place = ("systems", name, "backtranslation")
        if name in backtranslating:
            if problem := _backtranslation_problem(experiment, system):
                raise document.error(place, problem)
        # Settings at the top of the file may be meant for other systems.
        elif system.backtranslation != Backtranslation() and not (
            backtranslating and "backtranslation" in document.content
        ):
            raise document.error(place, "has no effect until `monolingual` names a corpus")


def _backtranslation_problem(experiment: Experiment, system: System) -> str | None:
    method, corpora = system.backtranslation, system.data.monolingual
    for name in method.monolingual:
        if name not in corpora:
            return f"`data.monolingual` has no {name!r}. It has: {', '.join(corpora) or 'nothing'}"

    sides = ["source", "target"] if experiment.is_reverse(system) else ["target", "source"]
    for side in sides[: method.rounds]:
        if not any(getattr(corpora[name], side) for name in method.monolingual):
            purpose = "back-translation" if side == sides[0] else "a second round"
            return f"{purpose} needs monolingual `{side}` files, and these corpora have none"

    if method.system:
        translator, wanted = experiment.systems.get(method.system), system.languages.swapped()
        if translator is None:
            return (
                f"there is no system {method.system!r}. There are: {', '.join(experiment.systems)}"
            )
        if translator.languages != wanted:
            return (
                f"{method.system!r} must translate the other way. Give it "
                f"`languages: {{source: {wanted.source}, target: {wanted.target}}}`"
            )
    return None
