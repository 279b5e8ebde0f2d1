"""Resolves `tokenization.placeholders: auto` by sampling each training corpus for inline codes.

This is decided during planning, and not in a stage, so that a system without codes gets the same
keys as one that sets `placeholders: false`.
"""

from dataclasses import replace

from nmt.plan.inspection import FileInspector
from nmt.settings.experiment import Experiment
from nmt.settings.inheritance import with_inherited_text
from nmt.settings.system import System


def with_placeholders_chosen(experiment: Experiment, inspector: FileInspector) -> Experiment:
    """Turn placeholders on for each system that leaves them at `auto` and whose data has codes."""

    def chosen(system: System) -> System:
        how = system.tokenization
        can_mask = how.method == "moses" and system.subwords.method_for(how) != "word"
        if how.placeholders is not None or not (system.trains and can_mask):
            return system
        is_needed = how.protect or system.augmentation.placeholders
        if system.combination or not (is_needed or _has_codes(experiment, system, inspector)):
            return system
        masking = how.model_copy(update={"placeholders": True})
        return system.model_copy(update={"tokenization": masking})

    systems = {name: chosen(system) for name, system in experiment.systems.items()}
    if all(systems[name] is system for name, system in experiment.systems.items()):
        return experiment
    return with_inherited_text(replace(experiment, systems=systems))


def keeps_codes(experiment: Experiment, system: System, inspector: FileInspector) -> bool:
    """Whether a system keeps the inline codes when it reads TMX and XLIFF files.

    With `placeholders: auto`, it keeps them if its training data has many, even if it cannot learn
    placeholders. It then has the same dev and test sets as the systems that it is compared with.
    """
    setting = system.tokenization.placeholders
    return _has_codes(experiment, system, inspector) if setting is None else setting


def _has_codes(experiment: Experiment, system: System, inspector: FileInspector) -> bool:
    for direction in map(experiment.stored, system.languages.directions):
        data = inspector.data_for(system.data, direction, experiment.scope)
        if any(inspector.has_codes(data, corpus, direction) for corpus in data.train.values()):
            return True
    return False
