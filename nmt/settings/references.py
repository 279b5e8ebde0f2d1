"""The models that systems name, and whether they fit what they are named for."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nmt.extras import check_installed
from nmt.settings.data import Languages
from nmt.settings.document import Document
from nmt.settings.experiment import Experiment, System, SystemSeed
from nmt.settings.public import architecture_of, is_marian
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
            if isinstance(found, str):
                check_installed("huggingface_hub", "A model from the hub")
            elif isinstance(found, Path) and not (
                (found / "model.json").is_file() or is_marian(found)
            ):
                raise document.error(
                    ("systems", name, section),
                    f"{model!r} is neither a system nor a model folder: there is no "
                    f"{found / 'model.json'}. The systems are: {', '.join(experiment.systems)}",
                )


def check_fit(experiment: Experiment, common: System, document: Document) -> None:
    for name, system in experiment.systems.items():
        for section, problem in _problems(experiment, system, common):
            raise document.error(("systems", name, section), problem)


def export_problem(architecture: dict[str, Any] | None) -> str | None:
    """Why CTranslate2 cannot run it. None stands for an ensemble."""
    if architecture is None or architecture["name"] != "transformer":
        return "CTranslate2 runs single Transformers only"
    if (
        architecture.get("characters")
        or architecture.get("reverse_source")
        or not architecture.get("source_eos", True)
    ):
        return "CTranslate2 knows nothing of `characters`, `reverse_source` and `source_eos`"
    return None


def _problems(experiment: Experiment, system: System, common: System) -> Iterator[tuple[str, str]]:
    kinds = [kind for kind in ("start", "ensemble", "combination") if getattr(system, kind)]
    if len(kinds) > 1:
        yield kinds[1], f"cannot go with `{kinds[0]}`. Make two systems of them"
    for section in _OF_TRAINING if system.ensemble else ():
        # The top of the file speaks for the other systems.
        if getattr(system, section) != getattr(common, section):
            yield section, "has no effect, since an ensemble trains nothing. Set it in the members"
    if system.combination and _changed(system.model, common.model).keys() - {"dropout"}:
        yield "model", "takes only `dropout` here. The members have their own architectures"
    if system.export.ctranslate2:
        check_installed("ctranslate2", "`export.ctranslate2`")
        plain = system.decoding.method in ("beam", "greedy") and not system.decoding.replace_unknown
        if problem := export_problem(_architecture(experiment, system)) or (
            not plain and "an export has plain beam and greedy search only"
        ):
            yield "export", f"{problem}. Set `export: null` for this system"

    for section, name in system.models_named():
        found = experiment.resolve(name)
        model = experiment.systems[found.system] if isinstance(found, SystemSeed) else found
        wanted = _direction(experiment, system, section, name)
        if isinstance(model, System) and model.languages != wanted:
            yield (
                section,
                f"{name!r} translates from {model.languages.source}, and must translate from "
                f"{wanted.source}",
            )
        if section in ("start", "combination") and _architecture(experiment, model) is None:
            yield section, f"{name!r} is an ensemble, which cannot train on. Name its members"
        if section == "start":
            yield from _start_problems(experiment, system, common, name, model)


def _direction(experiment: Experiment, system: System, section: str, name: str) -> Languages:
    """In which a named system has to translate. A starting point may go either way."""
    judges, found = system.cleaning.dual_cross_entropy, experiment.resolve(name)
    if section == "cleaning" and judges:
        return experiment.languages if name == judges.forward else experiment.languages.swapped()
    if section in ("start", "backtranslation") and isinstance(found, SystemSeed):
        return experiment.systems[found.system].languages  # back-translation has its own check
    return system.languages


def _architecture(experiment: Experiment, model: System | Path | str) -> dict[str, Any] | None:
    """As much of it as is known before training. None for an ensemble."""
    if isinstance(model, str):
        return {"name": "transformer"}
    if isinstance(model, Path):
        return (
            architecture_of(model)
            if is_marian(model)
            else read_json(model / "model.json", _ANY_FORMAT).get("architecture")
        )
    if len(model.ensemble.members) > 1:
        return None
    if origin := model.start.model or next(iter(model.ensemble.members), None):
        found = experiment.resolve(origin)
        return _architecture(
            experiment, experiment.systems[found.system] if isinstance(found, SystemSeed) else found
        )
    return {"name": "combined"} if model.combination else model.model.options()


def _start_problems(
    experiment: Experiment, system: System, common: System, name: str, origin: System | Path | str
) -> Iterator[tuple[str, str]]:
    start = system.start
    if not isinstance(origin, System) or origin.ensemble:
        for setting in _changed(start, type(start)()).keys() - {"model", "frozen"}:
            yield "start", f"`{setting}` needs a system that is trained here, and {name!r} is none"
    if not isinstance(origin, System):
        shape = _architecture(experiment, origin) or {"name": "ensemble"}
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
