"""The models that systems name, and whether they fit what they are named for."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nmt.settings.document import Document
from nmt.settings.experiment import Experiment, System, SystemSeed
from nmt.settings.section import Section
from nmt.storage import read_json

_ANY_FORMAT = 10**6  # the stage that loads the model says if it is too new
# What a model brings with it, and what only a training uses.
_INHERITED = ("tokenization", "subwords", "model")
_OF_TRAINING = (
    "cleaning",
    *_INHERITED,
    "augmentation",
    "training",
    "validation",
    "checkpoints",
    "averaging",
    "backtranslation",
    "methods",
)


def check_names(experiment: Experiment, document: Document) -> None:
    for name, system in experiment.systems.items():
        for section, model in system.models_named():
            found = experiment.resolve(model)
            if isinstance(found, Path) and not (found / "model.json").is_file():
                raise document.error(
                    ("systems", name, section),
                    f"{model!r} is neither a system nor a model folder: there is no "
                    f"{found / 'model.json'}. The systems are: {', '.join(experiment.systems)}",
                )


def check_fit(experiment: Experiment, common: System, document: Document) -> None:
    for name, system in experiment.systems.items():
        for section, problem in _problems(experiment, system, common):
            raise document.error(("systems", name, section), problem)


def _problems(experiment: Experiment, system: System, common: System) -> Iterator[tuple[str, str]]:
    kinds = [kind for kind in ("start", "ensemble", "combination") if getattr(system, kind)]
    if len(kinds) > 1:
        yield kinds[1], f"cannot go with `{kinds[0]}`. Make two systems of them"
    if system.ensemble:
        for section in _OF_TRAINING:
            # The top of the file speaks for the other systems.
            if getattr(system, section) != getattr(common, section):
                yield (
                    section,
                    "has no effect, since an ensemble trains nothing. Set it in the members",
                )
    if system.combination and _changed(system.model, common.model).keys() - {"dropout"}:
        yield "model", "takes only `dropout` here. The members have their own architectures"

    for section, name in system.models_named():
        model = experiment.resolve(name)
        other = experiment.systems[model.system] if isinstance(model, SystemSeed) else None
        if (
            section in ("ensemble", "combination", "methods")
            and other
            and other.languages != system.languages
        ):
            yield (
                section,
                f"{name!r} translates from {other.languages.source}, and this system from "
                f"{system.languages.source}",
            )
        judges = system.cleaning.dual_cross_entropy
        if section == "cleaning" and other and judges:
            wrong = judges.forward if experiment.is_reverse(other) else judges.backward
            if name == wrong:
                yield (
                    section,
                    f"{name!r} translates from {other.languages.source}, which is the wrong way "
                    "for its place",
                )
        lone = (
            not other.ensemble or len(other.ensemble.members) == 1
            if other
            else "architecture" in _describe(model)
        )
        if section in ("start", "combination") and not lone:
            yield (
                section,
                f"{name!r} is an ensemble, which cannot train on. List its members under "
                "`combination`",
            )
        if section == "start":
            yield from _start_problems(system, common, name, other or Path(str(model)))


def _start_problems(
    system: System, common: System, name: str, origin: System | Path
) -> Iterator[tuple[str, str]]:
    start = system.start
    if isinstance(origin, Path) or origin.ensemble:
        for setting in _changed(start, type(start)()).keys() - {"model", "frozen"}:
            yield "start", f"`{setting}` needs a system that is trained here, and {name!r} is none"
    if isinstance(origin, Path):
        shape = _describe(origin)["architecture"]
        wanted = _changed(system.model, type(system.model)())
        wanted |= system.model.dimensions(system.model.preset) if system.model.preset else {}
        theirs = shape | {"architecture": shape["name"]}
        for setting, value in wanted.items():
            if (
                setting not in ("dropout", "preset", "characters")
                and theirs.get(setting, value) != value
            ):
                yield (
                    "model",
                    f"`{setting}` is {value} here, but {theirs[setting]} in {name!r}. Remove it",
                )
        if system.subwords != common.subwords:
            yield "subwords", f"has no effect, since the vocabulary is that of {name!r}"
        return

    if start.optimizer and origin.training.optimizer != system.training.optimizer:
        yield (
            "start",
            f"{name!r} has the state of {origin.training.optimizer}, and this system uses "
            f"{system.training.optimizer}",
        )
    if start.old_data and origin.languages != system.languages:
        yield "start", f"`old_data` needs the same direction, and {name!r} has the other"
    for section in _INHERITED:
        ours, theirs = getattr(system, section), dict(getattr(origin, section))
        for setting, value in _changed(ours, getattr(common, section)).items():
            if setting not in ("dropout", "placeholders") and value != theirs[setting]:
                found = "auto" if theirs[setting] is None else theirs[setting]
                yield (
                    section,
                    f"`{setting}` is {value} here, but {found} in {name!r}, which it starts from. "
                    "Remove it",
                )


def _changed(section: Section, base: Section) -> dict[str, Any]:
    return {name: value for name, value in section if value != getattr(base, name)}


def _describe(folder: object) -> dict[str, Any]:
    return read_json(Path(str(folder), "model.json"), _ANY_FORMAT)
