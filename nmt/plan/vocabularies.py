"""Whether models will have one target vocabulary, as far as that is known before any job runs."""

from collections.abc import Sequence
from itertools import combinations

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.plan.blueprint import Blueprint, PlannedModel


def alike(
    blueprint: Blueprint,
    section: str,
    references: list[str],
    directions: Sequence[Direction] = (),
    own: PlannedModel | None = None,
) -> list[PlannedModel]:
    """The models that a section names. They, and `own` if given, must share a target vocabulary.

    If one is a model folder, it is compared with the others later, once those have learnt theirs.
    """
    models = [blueprint.model(reference, directions) for reference in references]
    found = {"this system": own.vocabulary()} if own else {}
    found |= {
        repr(name): model.vocabulary() for name, model in zip(references, models, strict=True)
    }
    for (first, ours), (name, theirs) in combinations(found.items(), 2):
        if ours.is_planned == theirs.is_planned and ours.identity != theirs.identity:
            raise UserError(
                f"{blueprint.name}: `{section}` needs one target vocabulary, but {first} has "
                f"{ours.in_words}, and {name} has {theirs.in_words}. Give both the same training "
                "data, `cleaning`, `tokenization`, `subwords` and `reverse_target`."
            )
    return models
