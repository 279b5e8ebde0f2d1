"""Faults that no one section can see: missing files, and systems that do not fit together."""

import os
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from nmt.settings.backtranslation import Backtranslation
from nmt.settings.corpora import Parallel
from nmt.settings.data import Data
from nmt.settings.document import Document, Place
from nmt.settings.experiment import REVERSE, Experiment, System, SystemSeed
from nmt.settings.locations import is_url

# A system's folder would collide with these in the output folder.
RESERVED_NAMES = (
    *("logs", "mlartifacts", "mlflow.db", "report.html", "scores.tsv"),
    *("comparison.tsv", "comparison.md", "comparison.tex"),
)


def check_files(data: Data, document: Document, place: Place) -> None:
    for entry, files in data.files().items():
        for file in (found.file for found in files):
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
    for entry, corpus in data.entries().items():
        try:
            if isinstance(corpus, Parallel):
                data.parts(corpus)
        except ValueError as error:
            raise document.error((*place, *entry), str(error)) from None


def check_checksums(systems: list[System], document: Document) -> None:
    used = {f.file for system in systems for files in system.data.files().values() for f in files}
    for system in systems:
        for file in system.data.checksums.keys() - used:
            raise document.error(("data", "checksums"), f"no corpus has the file {file!r}")


def check_systems(experiment: Experiment, document: Document) -> None:
    systems = experiment.systems
    for name, system in systems.items():
        if name.casefold() in RESERVED_NAMES:
            raise document.error(("systems", name), "the output folder needs this name for itself")
        if system.methods.online_backtranslation and name + REVERSE in systems:
            raise document.error(
                ("systems", name + REVERSE), f"is the name of {name}'s other direction"
            )
        teaching = system.methods.distillation
        side = "target" if experiment.is_reverse(system) else "source"
        for corpus in teaching.monolingual if teaching else ():
            if not getattr(system.data.monolingual[corpus], side):
                raise document.error(
                    ("systems", name, "methods"),
                    f"{corpus!r} has no `{side}` files for the teachers",
                )
        if system.languages not in (experiment.languages, experiment.languages.swapped()):
            raise document.error(
                ("systems", name, "languages"), "must be the experiment's two, in either order"
            )
    try:
        TopologicalSorter({name: experiment.builds_on(name) for name in systems}).prepare()
    except CycleError as error:
        cycle = " → ".join(error.args[1])
        raise document.error(
            ("systems",), f"these build on each other in a cycle: {cycle}"
        ) from None


def check_backtranslation(experiment: Experiment, common: System, document: Document) -> None:
    systems = experiment.systems
    backtranslating = [name for name in systems if systems[name].backtranslation.monolingual]
    idle = [Backtranslation()]
    if backtranslating:  # the settings at the top of the file are meant for those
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

    sides = ["source", "target"] if experiment.is_reverse(system) else ["target", "source"]
    for side in sides[: method.rounds]:
        if not any(getattr(corpora[name], side) for name in method.monolingual):
            purpose = "back-translation" if side == sides[0] else "a second round"
            return f"{purpose} needs monolingual `{side}` files, and these corpora have none"

    found, wanted = experiment.resolve(method.system or ""), system.languages.swapped()
    if isinstance(found, SystemSeed) and experiment.systems[found.system].languages != wanted:
        return (
            f"{method.system!r} must translate the other way. Give it "
            f"`languages: {{source: {wanted.source}, target: {wanted.target}}}`"
        )
    return None
