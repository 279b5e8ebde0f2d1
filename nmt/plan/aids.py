"""Finds the glossary and the translation memory that a system uses on a dev or test set."""

from pathlib import Path

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.plan.arguments.base import Bitext, EvaluationText
from nmt.plan.arguments.evaluation import GlossaryFile
from nmt.plan.blueprint import Blueprint
from nmt.plan.keys import by_key

_STATING_LANGUAGES = {".tbx", ".tmx"}


def glossary_for(blueprint: Blueprint, text: EvaluationText) -> GlossaryFile | None:
    """The glossary file for this set, or None if the system has no `glossary`."""
    if not (written := blueprint.system.glossary):
        return None
    path = Path(_file_for(blueprint, "glossary", written, text.stored))
    file = blueprint.planning.file(path)
    blueprint.planning.inspector.check_glossary(file, text.stored)
    return GlossaryFile(file=file, stored=text.stored)


def memory_for(blueprint: Blueprint, text: EvaluationText) -> list[Bitext]:
    """The corpora that make up the system's translation memory for the dev or test set `text`.

    The `translate` job later removes the pairs that share a sentence with that set.
    """
    if not (written := blueprint.system.memory):
        return []
    data = blueprint.planning.corpora(blueprint.system, text.direction)
    if isinstance(written, str):
        folders = [data.memory(_file_for(blueprint, "memory", written, text.stored))]
    elif not blueprint.system.data.train:
        raise UserError(
            f"{blueprint.name}: `memory: true` uses the training pairs as the translation memory, "
            "but `data` has no `train`. Set `memory` to a file instead."
        )
    else:
        folders = by_key([*data.parallel.values()])
    return [Bitext(folder=folder, stored=data.stored) for folder in folders]


def _file_for(blueprint: Blueprint, setting: str, written: str, stored: Direction) -> str:
    """The path that a setting names, with `{source}` and `{target}` filled in. It must exist."""
    filled = stored.fill(written)
    states_languages = _STATING_LANGUAGES & {*Path(written.lower()).suffixes}
    if filled == written and len(blueprint.planning.experiment.scope) > 1 and not states_languages:
        raise UserError(
            f"`{setting}` names one file, but the experiment has several directions. Use "
            f"{{source}} and {{target}} in its path, or give a TBX or TMX file."
        )
    if not Path(filled).is_file():
        raise UserError(f"`{setting}`: there is no file {filled}. Correct the path.")
    return filled
