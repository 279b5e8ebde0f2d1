"""Checks that need the whole experiment: missing files, and systems that do not fit together."""

import json
import os
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from nmt.direction import Direction
from nmt.errors import listing
from nmt.settings.backtranslation import Backtranslation
from nmt.settings.corpora import AnyCorpus, Parallel
from nmt.settings.data import DEV, Data
from nmt.settings.directions import (
    data_for,
    directions_of,
    entry_for,
    files_of,
    fill,
    unnamed_sides,
)
from nmt.settings.document import Document, Place
from nmt.settings.experiment import REVERSE, Experiment, SystemSeed
from nmt.settings.languages import Languages, Multilingual
from nmt.settings.locations import is_url
from nmt.settings.system import System

# A system's folder would collide with these in the output folder.
RESERVED_NAMES = (
    *("logs", "mlartifacts", "mlflow.db", "report.html", "scores.tsv"),
    *("comparison.tsv", "comparison.md", "comparison.tex"),
)


def check_data(experiment: Experiment, common: System, document: Document) -> None:
    """Check that each corpus is used in some direction, and that its files exist and pair up."""
    places = {("data",): common} | {
        ("systems", n, "data"): s for n, s in experiment.systems.items()
    }
    scope, checked, used = experiment.scope, list[Data](), set[str]()
    for place, system in places.items():
        if (data := system.data) in checked:
            continue
        checked.append(data)
        for name, entry in data.entries().items():
            if problem := _serving_problem(data, entry, scope):
                raise document.error((*place, *name), problem)
        for direction in scope:
            served = data_for(data, direction, scope)
            if len(served.dev or ()) > 1:
                raise document.error((*place, DEV), f"has two sets for {direction}. Remove one")
            used |= _check_files(served, document, place)
    for data in checked:
        for file in data.checksums.keys() - used:
            raise document.error(
                ("data", "checksums"),
                f"no corpus has the file {file!r}. Spell it as the corpus does, or remove it",
            )


def _serving_problem(data: Data, entry: AnyCorpus, scope: list[Direction]) -> str | None:
    if not (directions := directions_of(entry, scope)):
        name = getattr(entry, "mtdata", None)
        own = f"the languages of {name}" if name and not entry.languages else "its `languages`"
        return (
            f"{own} match none of the experiment's directions, which are: "
            f"{listing(map(str, scope))}"
        )
    if (sides := unnamed_sides(entry, scope)) and not getattr(entry, "path", None):
        example = f"{{source: {directions[0].source}, target: {directions[0].target}}}"
        return (
            f"the experiment has several {sides[0]} languages, so the language of these "
            f"`{sides[0]}` files is unknown. Use {{{sides[0]}}} in their paths, or add "
            f"`languages: {example}`"
        )
    if not any(entry_for(data, entry, direction, scope) for direction in directions):
        files = files_of(fill(entry, directions[0]))
        return (
            f"no files were found for any direction. For {directions[0]}, the paths would be "
            f"{' and '.join(map(data.locate, files))}"
        )
    return None


def _check_files(data: Data, document: Document, place: Place) -> set[str]:
    """Check the files of one direction. Return their names as the configuration spells them."""
    found = {entry: [location.file for location in files] for entry, files in data.files().items()}
    for entry, files in found.items():
        for file in files:
            location = data.locate(file)
            if is_url(location):
                if file in data.checksums:
                    continue
                problem = f"{location} needs its SHA-256 under `data.checksums`, as {file!r}"
            elif not Path(location).exists():
                problem = f"there is no file {location}"
                if document.content.get("rules"):
                    problem += (
                        ". If one of your rules should make it, check that the rule's `output` "
                        "is this path. A rule's paths are relative to the folder in which you "
                        "run the command"
                    )
            elif Path(location).is_dir():
                problem = _folder_problem(location, data.entries()[entry[:-1]])
            elif not (Path(location).is_file() and os.access(location, os.R_OK)):
                problem = f"{location} is not a file that you can read"
            else:
                continue
            raise document.error((*place, *entry), problem)
    for entry, corpus in data.entries().items():
        try:
            if isinstance(corpus, Parallel):
                data.parts(corpus)
        except ValueError as error:
            raise document.error((*place, *entry), str(error)) from None
    names = {getattr(entry, "mtdata", None) for entry in data.entries().values()}
    return {*filter(None, names), *(file for files in found.values() for file in files)}


def _folder_problem(folder: str, corpus: AnyCorpus) -> str:
    if getattr(corpus, "align", None):
        return f"the folder {folder} has no files"
    documents = ", or set `align: true` if it holds documents" * hasattr(corpus, "align")
    return f"{folder} is a folder. Give a file or a glob{documents}"


def check_languages(experiment: Experiment, common: System, document: Document) -> None:
    limited = {
        ("systems", name): s
        for name, s in experiment.systems.items()
        if s.languages.only != common.languages.only
    }
    for place, system in ({(): common} | limited).items():
        for name in system.languages.unmatched_filters():
            problem = f"{name!r} is neither one of the languages nor a direction"
            raise document.error((*place, "languages", "only"), problem)
    systems = experiment.systems.values()
    has_temperature = any(s.multilingual not in (None, Multilingual()) for s in systems)
    if has_temperature and not any(system.is_multilingual for system in systems):
        raise document.error(
            ("multilingual",),
            "`temperature` has no effect, since no model has several directions. Remove it",
        )


def check_systems(experiment: Experiment, document: Document) -> None:
    systems = experiment.systems
    for name, system in systems.items():
        if name.casefold() in RESERVED_NAMES:
            raise document.error(
                ("systems", name),
                "nmt uses this name for one of its own files in the output folder. Rename the "
                "system",
            )
        if system.methods.online_backtranslation and name + REVERSE in systems:
            raise document.error(
                ("systems", name + REVERSE),
                f"this name is taken by the reverse direction of {name}, which online "
                "back-translation publishes. Rename this system",
            )
        distillation = system.methods.distillation
        for corpus in distillation.monolingual if distillation else ():
            is_known = corpus in system.data.monolingual  # `conflicts` reports an unknown name
            if is_known and not _has_text(experiment, system, [corpus], "source"):
                side = _side_of_data(experiment, system.languages.directions[0], "source")
                raise document.error(
                    ("systems", name, "methods"),
                    f"the monolingual corpus {corpus!r} has no `{side}` files for the teachers to "
                    "translate",
                )
    try:
        TopologicalSorter({name: experiment.builds_on(name) for name in systems}).prepare()
    except CycleError as error:
        cycle = " → ".join(error.args[1])
        raise document.error(
            ("systems",),
            f"these systems depend on each other in a cycle: {cycle}. Remove one dependency",
        ) from None


def check_backtranslation(experiment: Experiment, common: System, document: Document) -> None:
    systems = experiment.systems
    backtranslating = [name for name in systems if systems[name].backtranslation.monolingual]
    idle = [Backtranslation()]
    # A system that does not back-translate may still inherit the top-level `backtranslation`
    # settings, provided that another system uses them.
    if backtranslating:
        idle.append(common.backtranslation.model_copy(update={"monolingual": []}))
    for name, system in systems.items():
        place = ("systems", name, "backtranslation")
        if name in backtranslating:
            if problem := _backtranslation_problem(experiment, system):
                raise document.error(place, problem)
        elif system.backtranslation not in idle:
            raise document.error(place, "has no effect until `monolingual` names a corpus")


def _backtranslation_problem(experiment: Experiment, system: System) -> str | None:
    method, corpora = system.backtranslation, system.data.monolingual
    for name in method.monolingual:
        if name not in corpora:
            return f"`data.monolingual` has no {name!r}. It has: {', '.join(corpora) or 'nothing'}"

    for side in ["target", "source"][: method.rounds]:
        if not _has_text(experiment, system, method.monolingual, side):
            purpose = "back-translation" if side == "target" else "a second round"
            setting = _side_of_data(experiment, system.languages.directions[0], side)
            return f"{purpose} needs monolingual `{setting}` files, and these corpora have none"

    if isinstance(found := experiment.resolve(method.system or ""), SystemSeed):
        wanted = Languages.of(direction.opposite for direction in system.languages.directions)
        if not any(map(wanted.cover, experiment.systems[found.system].languages.directions)):
            written = json.dumps(wanted.identity()).replace('"', "")
            return f"{method.system!r} must translate the other way. Give it `languages: {written}`"
    return None


def _has_text(experiment: Experiment, system: System, corpora: list[str], side: str) -> bool:
    """Whether any of these monolingual corpora has files for the system's `side`, which is `source`
    or `target`."""
    known = system.data.monolingual
    return any(
        getattr(known[name], _side_of_data(experiment, direction, side))
        for name in corpora
        if name in known
        for direction in system.languages.directions
    )


def _side_of_data(experiment: Experiment, direction: Direction, side: str) -> str:
    """The key, `source` or `target`, under which a corpus lists one side of `direction`."""
    return direction.stored_side(side, experiment.stored(direction))
