"""What a system inherits from the model that it is built on: architecture and text handling."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from nmt.settings.experiment import Experiment, SystemSeed
from nmt.settings.languages import Languages
from nmt.settings.model import Characters, Model
from nmt.settings.public import architecture_of, first_member, is_marian, is_public
from nmt.settings.section import Section
from nmt.settings.system import System
from nmt.storage import read_json

# Accept every format version here. One that is too new is reported by the stage that loads
# the model.
_ANY_FORMAT = 10**6
_OWN_TOKENIZER: dict[str, dict[str, Any]] = {"tokenization": {"method": "none"}, "subwords": {}}
_CHANGEABLE = ("dropout", "placeholders", "protect")  # fine-tuning may change these

Named = System | Path | str
"""A system, a model folder, or a name on the hub."""


@dataclass(frozen=True)
class Traits:
    """The facts about a model that its settings or its folder give, before any job runs."""

    architecture: dict[str, Any] | None
    """The network's description, as in `Model.options`. None for an ensemble."""
    settings: dict[str, dict[str, Any]]
    """The sections `model`, `tokenization` and `subwords`, which a derived system inherits."""
    languages: Languages | None = None
    """The languages that the model translates. None for a Hugging Face model."""
    is_multilingual: bool = False
    """Whether a tag before the source chooses the target language."""


def named(experiment: Experiment, name: str) -> Named:
    found = experiment.resolve(name)
    return experiment.systems[found.system] if isinstance(found, SystemSeed) else found


def traits_of(experiment: Experiment, model: Named) -> Traits:
    if not isinstance(model, System):
        return _of_folder(model)
    languages = Languages.of(model.languages.directions)
    own = {name: dict(getattr(model, name)) for name in ("model", "tokenization", "subwords")}
    if not model.origin:
        return Traits(model.model.options(), own, languages, model.is_multilingual)
    if model.origin not in experiment.traits:
        experiment.traits[model.origin] = traits_of(experiment, named(experiment, model.origin))
    origin: Traits = experiment.traits[model.origin]
    settings, architecture = origin.settings, origin.architecture
    if not model.ensemble:  # a model that has placeholders keeps them
        masking = model.tokenization.model_dump(exclude={"method"}, exclude_none=True)
        masking |= {"placeholders": True} if settings["tokenization"].get("placeholders") else {}
        settings = settings | {"tokenization": settings["tokenization"] | masking}
    if model.combination or len(model.ensemble.members) > 1:
        architecture = {"name": "combined"} if model.combination else None
        settings = settings | {"model": {}}
    return Traits(
        architecture, settings, languages, model.is_multilingual or origin.is_multilingual
    )


def with_inherited_text(experiment: Experiment) -> Experiment:
    """Copy into each system the `tokenization` and `subwords` of the model that it is built on."""

    def resolved(system: System) -> System:
        settings = traits_of(experiment, system).settings
        sections = {name: getattr(system, name) for name in ("tokenization", "subwords")}
        return system.model_copy(update={n: type(s)(**settings[n]) for n, s in sections.items()})

    systems = {name: resolved(s) if s.origin else s for name, s in experiment.systems.items()}
    return replace(experiment, systems=systems)


def contradictions(
    experiment: Experiment, system: System, common: System
) -> Iterator[tuple[str, str]]:
    """Yield (section, message) for each setting that conflicts with what the system inherits."""
    is_system = isinstance(named(experiment, str(system.origin)), System)
    from_scratch = any(other.trains and not other.origin for other in experiment.systems.values())
    for section, theirs in traits_of(experiment, system).settings.items():
        ours = getattr(system, section)
        # Top-level settings are meant for the systems that train from scratch, so they are not
        # compared with the inherited ones. The exception is the top-level `model` when no system
        # trains from scratch and this one starts from a folder or the hub.
        alone = section == "model" and system.start and not is_system and not from_scratch
        wanted = given(ours, type(ours)() if alone else getattr(common, section))
        if wanted.get("preset") and "preset" not in theirs:
            wanted |= ours.dimensions(wanted.pop("preset"))
        for setting, value in wanted.items():
            if setting in _CHANGEABLE and not system.ensemble:
                continue
            if setting not in theirs:
                yield (
                    section,
                    (
                        f"`{setting}` has no effect, since it is inherited from {system.origin!r}. "
                        "Remove it"
                    ),
                )
            elif value != theirs[setting] and (value, theirs[setting]) != (False, None):
                both = f"{_shown(value)} here, but {_shown(theirs[setting])} in {system.origin!r}"
                yield section, f"`{setting}` is {both}, which it is built on. Remove it"


def given(section: Section, base: Section) -> dict[str, Any]:
    """The settings in which `section` overrides `base`.

    These are the ones with another value, and the ones that the user wrote only in `section`, even
    with their default value.
    """
    written = section.model_fields_set - base.model_fields_set
    return {n: value for n, value in section if n in written or value != getattr(base, n)}


def _of_folder(folder: Path | str) -> Traits:
    shape: dict[str, Any] | None
    if isinstance(folder, str) or is_public(folder):
        shape = {"name": "transformer"}
        if isinstance(folder, Path) and is_marian(folder):
            with suppress(UserError):  # the job that converts the model reports this error
                shape = architecture_of(folder)
        return Traits(shape, {"model": _as_settings(shape), **_OWN_TOKENIZER})
    shape = read_json(folder / "model.json", _ANY_FORMAT).get("architecture")
    text = read_json(first_member(folder) / "text.json", _ANY_FORMAT)
    if "huggingface" in text:  # an ensemble of such models
        return Traits(None, {"model": {}, **_OWN_TOKENIZER}, Languages(**text["languages"]), True)
    settings = {
        "model": _as_settings(shape) | {"reverse_target": text["right_to_left"]} if shape else {},
        "tokenization": {
            "method": text["tokenization"],
            "placeholders": text["placeholders"] or None,
        },
        "subwords": {"joint": not text["target_tokens"]}
        | ({} if text["segmenters"] else {"method": "word"}),
    }
    languages = text.get("languages") or {side: text[side] for side in ("source", "target")}
    return Traits(shape, settings, Languages(**languages), bool(text.get("languages")))


def _as_settings(architecture: dict[str, Any]) -> dict[str, Any]:
    known = {name: value for name, value in architecture.items() if name in Model.model_fields}
    characters = Characters(**architecture.get("characters") or {})
    return known | {"architecture": architecture["name"], "characters": characters}


def _shown(value: Any) -> Any:
    if isinstance(value, Section):
        return value.identity() or "off"
    return "auto" if value is None else value
