"""Checks, before any job runs, that models which work together will share a target vocabulary."""

from collections.abc import Sequence
from itertools import combinations

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.plan.blueprint import Blueprint, PlannedModel


def with_same_vocabulary(
    blueprint: Blueprint,
    section: str,
    references: list[str],
    directions: Sequence[Direction] = (),
    own: PlannedModel | None = None,
) -> list[PlannedModel]:
    """The models that `references` name, after checking that they share a target vocabulary.

    `own`, if given, must share it too. `section` is the setting to name in the error. A model
    folder's vocabulary is checked later, once the other models have learnt theirs.
    """
    models = [blueprint.model(reference, directions) for reference in references]
    found = {"this system": own.vocabulary()} if own else {}
    found |= {
        repr(name): model.vocabulary() for name, model in zip(references, models, strict=True)
    }
    for (first, ours), (name, theirs) in combinations(found.items(), 2):
        if ours.is_planned == theirs.is_planned and ours.identity != theirs.identity:
            raise UserError(
                f"{blueprint.name}: `{section}` needs one target vocabulary for all its models, "
                f"but {first} has {ours.in_words}, and {name} has {theirs.in_words}. Give both "
                "the same training data, `cleaning`, `tokenization`, `subwords` and "
                "`reverse_target`."
            )
    return models
