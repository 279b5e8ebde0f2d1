"""Decides which systems run through `transformers`, and which on nmt's own networks.

A public model is one in Hugging Face's format, on the hub or in a folder. It normally runs through
`transformers`. A Marian model can also be converted into nmt's own Transformer. It is converted if
a system uses a feature that only nmt's own networks have, or if `transformers` is not installed.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from nmt.settings.experiment import Experiment, SystemSeed
from nmt.settings.public import first_member, is_marian, is_public
from nmt.settings.system import HUGGING_FACE_SETTINGS, System
from nmt.settings.training import Training

Place = Path | str
"""Where a model comes from: a folder, or a name on the Hugging Face hub."""
_FINE_TUNING = {"optimizer": "adamw", "label_smoothing": 0.0}


def with_back_ends(experiment: Experiment, converted_before: Collection[Place] = ()) -> Experiment:
    """Choose which Marian models are converted into nmt's own Transformer.

    Each system that fine-tunes an unconverted Hugging Face model gets the default optimiser and
    label smoothing for such models. `converted_before` has the models that an earlier run
    converted. They stay converted, since everything built on them would otherwise be retrained.
    """
    systems = experiment.systems.values()
    places = {place for system in systems for place in _named(experiment, system)}
    convertible = {place for place in places if _may_be_marian(place)}
    wanted = {*converted_before} if find_spec("transformers") else {*places}
    for system in systems:
        parts = {root for name in _parts(system) for root in roots(experiment, name)}
        has_own_network = any(not _is_public(root) for root in parts)
        wanted |= parts if has_own_network or own_network_needs(system) else set()
    for system in systems:
        if system.origin and transformers_needs(system):
            convertible -= roots(experiment, system.origin)
    experiment = replace(experiment, converted=frozenset(convertible & wanted))

    def with_defaults(system: System) -> System:
        if not (system.trains and uses_transformers(experiment, system)):
            return system
        given = system.training.model_fields_set
        unset = {name: value for name, value in _FINE_TUNING.items() if name not in given}
        # These defaults are not marked as set by the user, so `System.plain` does not pass them on
        # to a helper model, such as the reverse model of back-translation.
        training = Training.model_construct(given, **dict(system.training) | unset)
        return system.model_copy(update={"training": training})

    return replace(experiment, systems={n: with_defaults(s) for n, s in experiment.systems.items()})


def uses_transformers(experiment: Experiment, system: System) -> bool:
    found = roots(experiment, system.origin) if system.origin else ()
    return any(runs_in_transformers(experiment, root) for root in found)


def runs_in_transformers(experiment: Experiment, place: Place) -> bool:
    return (isinstance(place, str) or is_public(place)) and place not in experiment.converted


def roots(experiment: Experiment, name: str) -> set[Place]:
    """The folder or hub name that the model `name` is ultimately built on, as a set of one.

    This follows `System.origin` from system to system. The set is empty if the chain ends at a
    system that trains from scratch.
    """
    found = experiment.resolve(name)
    while isinstance(found, SystemSeed):
        if not (origin := experiment.systems[found.system].origin):
            return set()
        found = experiment.resolve(origin)
    return {found}


def own_network_needs(system: System) -> str | None:
    """The name of a setting of `system` that works only on nmt's own networks, if it has one."""
    methods = system.methods
    given = {
        "combination": system.combination,
        "methods.scheduled_sampling": methods.scheduled_sampling,
        "methods.sampled_softmax": methods.sampled_softmax,
        "methods.bidirectional": methods.bidirectional,
        "methods.online_backtranslation": methods.online_backtranslation,
        "methods.denoising": methods.denoising,
    }
    return next((name for name, value in given.items() if value and system.trains), None)


def transformers_needs(system: System) -> str | None:
    """The name of a setting of `system` that rules out converting its model, if it has one."""
    given: dict[str, object] = {"lora": system.lora, "prompt": system.prompt}
    given |= {"pretrained": system.pretrained}
    given |= {f"training.{name}": getattr(system.training, name) for name in HUGGING_FACE_SETTINGS}
    given |= {
        "multilingual": system.is_multilingual,
        "placeholders": system.tokenization.placeholders,
    }
    return next((name for name, value in given.items() if value), None)


def _named(experiment: Experiment, system: System) -> Iterator[Place]:
    found = (experiment.resolve(name) for _, name in system.models_named())
    return (place for place in found if not isinstance(place, SystemSeed))


def _parts(system: System) -> list[str]:
    """The names of the models that must have the same vocabulary as `system`: its origin, its
    members, and its teachers in word-level distillation."""
    distillation = system.methods.distillation_at("word")
    members = [*system.ensemble.members, *system.combination.members]
    return [
        *filter(None, [system.origin]),
        *members,
        *(distillation.teachers if distillation else ()),
    ]


def _is_public(place: Place) -> bool:
    """Whether a model is in Hugging Face's format. An ensemble is judged by its first member."""
    return isinstance(place, str) or is_public(first_member(place))


def _may_be_marian(place: Place) -> bool:
    """Whether a model might be converted. A hub model's type is unknown until it is fetched, and a
    folder that nmt wrote is never converted."""
    return isinstance(place, str) or (is_marian(place) and not (place / "model.json").exists())
