"""Checks the models that systems refer to: that they exist, and that they suit their purpose."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nmt.direction import Direction
from nmt.extras import check_installed
from nmt.languages import base_language
from nmt.settings import kinds
from nmt.settings.back_ends import uses_transformers
from nmt.settings.document import Document
from nmt.settings.experiment import Experiment, SystemSeed
from nmt.settings.inheritance import Named, contradictions, named, traits_of
from nmt.settings.languages import Languages
from nmt.settings.public import family_of, is_public, read_config
from nmt.settings.system import System


def check_names(experiment: Experiment, document: Document) -> None:
    for name, system in experiment.systems.items():
        for section, model in system.models_named():
            found = experiment.resolve(model)
            if isinstance(found, str):
                check_installed("huggingface_hub", "A model from the hub", "huggingface")
            elif isinstance(found, Path) and not (
                (found / "model.json").is_file() or is_public(found)
            ):
                raise document.error(
                    ("systems", name, section),
                    f"{model!r} is neither a system nor a model folder: there is no "
                    f"{found / 'model.json'}. The systems are: {', '.join(experiment.systems)}. "
                    "A model on the hub is written as `hf:owner/name`",
                )
            elif isinstance(found, Path) and is_public(found):
                family_of(read_config(found), found)
            elif isinstance(found, SystemSeed) and experiment.systems[found.system].is_outside:
                raise document.error(
                    ("systems", name, section),
                    f"{model!r} is an outside system: it gets its translations from files or "
                    "a command, and has no model to use here",
                )


def check_fit(experiment: Experiment, common: System, document: Document) -> None:
    for name, system in experiment.systems.items():
        for section, problem in _problems(experiment, system, common):
            raise document.error(("systems", name, section), problem)


def export_problem(architecture: dict[str, Any] | None) -> str | None:
    """Why CTranslate2 cannot run a model, or None if it can. An ensemble has no `architecture`."""
    if architecture is None or architecture["name"] != "transformer":
        return "CTranslate2 runs single Transformers only"
    if (
        architecture.get("characters")
        or architecture.get("reverse_source")
        or not architecture.get("source_eos", True)
    ):
        return (
            "CTranslate2 does not support `model.characters`, `model.reverse_source` or "
            "`model.source_eos: false`"
        )
    return None


def _problems(experiment: Experiment, system: System, common: System) -> Iterator[tuple[str, str]]:
    yield from kinds.problems(experiment, system, common)
    if system.export.ctranslate2:
        check_installed("ctranslate2", "`export.ctranslate2`")
        plain = system.decoding.method in ("beam", "greedy") and not system.decoding.replace_unknown
        if problem := export_problem(traits_of(experiment, system).architecture) or (
            not plain
            and "a CTranslate2 export supports only beam and greedy search, without "
            "`replace_unknown`"
        ):
            yield "export", f"{problem}. Set `export: null` for this system"
    if system.export.shortlist and (obstacle := _shortlist_problem(experiment, system)):
        yield "export", f"`shortlist` {obstacle}. Set `shortlist: false` for this system"

    for section, name in system.models_named():
        model = named(experiment, name)
        traits = traits_of(experiment, model)
        for wanted in _directions(experiment, system, section, name):
            if traits.languages and not translates(
                traits.languages, traits.is_multilingual, wanted
            ):
                has, needs = traits.languages, Languages.of([wanted])
                yield section, f"{name!r} translates from {has}, and must translate from {needs}"
        if fault := _joining_problem(system, section, model):
            yield section, f"{name!r} {fault}"
        if section in ("start", "combination") and traits.architecture is None:
            yield (
                section,
                (
                    f"{name!r} is an ensemble, which cannot be trained further. Name its members "
                    "instead"
                ),
            )
        if section == "start":
            yield from _start_problems(system, name, model)
    if system.origin:
        yield from contradictions(experiment, system, common)


def _shortlist_problem(experiment: Experiment, system: System) -> str | None:
    if not system.trains:
        return "is learnt from the training pairs, and this system does not train"
    if uses_transformers(experiment, system):
        return "is for nmt's own Transformers, and this is a Hugging Face model"
    if not traits_of(experiment, system).settings["subwords"].get("joint", True):
        return "needs one vocabulary for both sides, so that names can be copied"
    return None


def _directions(experiment: Experiment, system: System, section: str, name: str) -> list[Direction]:
    """The directions that the model `name` must translate for its use in `section`.

    A starting model may have any direction.
    """
    own = system.languages.directions
    if section == "cleaning" and (scorers := system.cleaning.dual_cross_entropy):
        stored = [*map(experiment.stored, own)]
        forward = stored if scorers.forward == name else []
        return forward + [direction.opposite for direction in stored if scorers.backward == name]
    if section == "backtranslation":
        # With several directions, only those that have monolingual text are needed.
        return [own[0].opposite] if len(own) == 1 else []
    return [] if section == "start" else own


def translates(has: Languages, is_multilingual: bool, wanted: Direction) -> bool:
    """Whether a model with the languages `has` can translate the direction `wanted`."""
    if has.are_many or is_multilingual:
        return has.cover(wanted)
    theirs, ours = (*has.source, *has.target), (wanted.source, wanted.target)
    # Compare the exact codes first. By base language alone, a model for en-GB to en-US would also
    # pass for en-US to en-GB.
    if theirs in (ours, ours[::-1]):
        return theirs == ours
    return [*map(base_language, theirs)] == [*map(base_language, ours)]


def _joining_problem(system: System, section: str, model: Named) -> str | None:
    """Why `model` cannot be used in `section` of a multilingual system, if it cannot."""
    if not system.is_multilingual:
        return None
    is_whole = section in ("start", "pretrained", "ensemble", "combination")
    is_whole |= section == "methods" and bool(system.methods.distillation_at("word"))
    if is_whole and isinstance(model, System) and model.is_separate:
        return "has a separate model for each direction. Set `multilingual: false` here too"
    return None


def _start_problems(system: System, name: str, origin: Named) -> Iterator[tuple[str, str]]:
    start = system.start
    if not isinstance(origin, System) or not origin.trains:
        for setting in start.model_dump(exclude_defaults=True, exclude={"model", "frozen"}):
            yield (
                "start",
                (
                    f"`{setting}` works only when starting from a system that this experiment "
                    f"trains, and {name!r} is not one. Remove the setting"
                ),
            )
        return
    if start.checkpoint not in ("selected", *origin.candidates):
        has = ", ".join(origin.candidates)
        yield "start", f"{name!r} has no checkpoint {start.checkpoint!r}. It has: {has}"
    if start.optimizer and origin.training.optimizer != system.training.optimizer:
        yield (
            "start",
            f"`start.optimizer` cannot load the state of {name!r}, which uses "
            f"{origin.training.optimizer}, into {system.training.optimizer}. Give both the same "
            "`training.optimizer`",
        )
    if start.old_data and set(origin.languages.directions).isdisjoint(system.languages.directions):
        yield (
            "start",
            (
                f"`old_data` needs a starting system of the same direction, and {name!r} has "
                "another. Remove `old_data`"
            ),
        )
