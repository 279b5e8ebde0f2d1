"""The kinds of system, and the settings that do not apply to each kind."""

from collections.abc import Iterator

from nmt.extras import check_installed
from nmt.settings.back_ends import own_network_needs, uses_transformers
from nmt.settings.experiment import Experiment
from nmt.settings.section import Section
from nmt.settings.system import HUGGING_FACE_SETTINGS, TRAINING_SECTIONS, System

KINDS = ("start", "ensemble", "combination", "pretrained", "translations", "command")
"""The settings that decide a system's kind. A system has at most one of them, and with none it
trains from scratch."""
# The settings of `training` that also apply to translating, and so to a model that is not trained.
_WHERE_IT_RUNS = {"device", "precision"}


def problems(experiment: Experiment, system: System, common: System) -> Iterator[tuple[str, str]]:
    """Yield (section, message) for each setting that does not suit the system's kind."""
    kinds = [kind for kind in KINDS if getattr(system, kind)]
    if len(kinds) > 1:
        yield kinds[1], f"cannot be combined with `{kinds[0]}` in one system. Define two systems"
    if system.translations == {}:
        yield "translations", "is empty. Give a file for a dev or test set"
    if not system.trains:
        yield from _of_untrained(system, common, kinds[0])
    elif not system.data.train:
        yield "data", "has no `train`, and this system needs pairs to train on"
    if uses_transformers(experiment, system):
        check_installed("transformers", f"The model {system.origin}")
        if need := own_network_needs(system):
            yield need.partition(".")[0], f"`{need}` does not work with a Hugging Face model"
    if system.lora and _takes(experiment, system, "lora"):
        check_installed("peft", "`lora`")
    for name in ("lora", "prompt", *(f"training.{name}" for name in HUGGING_FACE_SETTINGS)):
        value = _value(system, name)
        # A value that is inherited from the top level is no error, provided that some system can
        # use it.
        is_shared = value == _value(common, name) and any(
            _takes(experiment, other, name) for other in experiment.systems.values()
        )
        if value and not _takes(experiment, system, name) and not is_shared:
            how = "`start` or `pretrained`" if name == "prompt" else "`start`"
            yield name.partition(".")[0], f"`{name}` needs a Hugging Face model under {how}"


def _of_untrained(system: System, common: System, kind: str) -> Iterator[tuple[str, str]]:
    idle = [*TRAINING_SECTIONS, *(("decoding", "export") if system.is_outside else ())]
    used = {} if system.is_outside else {"training": _WHERE_IT_RUNS}
    used |= {"tokenization": {"placeholders", "protect"}} if system.pretrained else {}
    # Only the system's own changes are errors. Top-level settings are meant for other systems.
    for section in idle:
        own = _differing(getattr(system, section), getattr(common, section))
        if own - used.get(section, set()):
            if kind == "ensemble":
                yield (
                    section,
                    "has no effect, since an ensemble trains nothing. Set it in the members",
                )
                continue
            yield section, f"has no effect, since a system with `{kind}` trains nothing. Remove it"


def _takes(experiment: Experiment, system: System, setting: str) -> bool:
    kinds = system.start or (setting == "prompt" and system.pretrained)
    return bool(kinds) and uses_transformers(experiment, system)


def _value(system: System, setting: str) -> object:
    section, _, name = setting.partition(".")
    return getattr(system.training, name) if name else getattr(system, section)


def ignored_top_level(experiment: Experiment, common: System) -> Iterator[tuple[str, str]]:
    """Yield (section, message) for the top-level settings that no system can use.

    These are warnings and not errors, since earlier releases accepted such configurations.
    """
    systems = experiment.systems.values()
    if any(system.trains for system in systems):
        return
    has_model = not all(system.is_outside for system in systems)
    # Without training, `tokenization` and `validation.metric` still affect reading and scoring.
    reasons = {name: "no system trains" for name in TRAINING_SECTIONS if name != "tokenization"}
    used = {"validation": {"metric"}, "training": _WHERE_IT_RUNS if has_model else set()}
    if any(system.memory is True for system in systems):
        del reasons["cleaning"]  # the memory is made of the cleaned training pairs
    if not has_model:
        reasons |= dict.fromkeys(("decoding", "export"), "no system has a model")
    for section, reason in reasons.items():
        settings = getattr(common, section)
        ignored = _differing(settings, type(settings)()) - used.get(section, set())
        if names := ", ".join(f"`{name}`" for name in sorted(ignored)):
            verb, pronoun = ("has", "it") if len(ignored) == 1 else ("have", "them")
            yield section, f"{names} {verb} no effect, since {reason}. Remove {pronoun}"


def _differing(ours: Section, theirs: Section) -> set[str]:
    return {name for name, value in ours if value != getattr(theirs, name)}
