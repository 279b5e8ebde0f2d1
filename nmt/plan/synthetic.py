"""Plans the jobs that make synthetic pairs, by back-translation or by distillation."""

from dataclasses import replace
from pathlib import Path

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.plan.arguments.synthetic import Backtranslate, Distill, Synthesize
from nmt.plan.arguments.training import Ensemble
from nmt.plan.blueprint import Blueprint, PlannedModel
from nmt.plan.keys import by_key
from nmt.plan.preprocessing import Preprocessing
from nmt.plan.vocabularies import with_same_vocabulary
from nmt.settings.backtranslation import Noise
from nmt.settings.methods import Distillation
from nmt.settings.named_models import translates


def backtranslate(
    blueprint: Blueprint, preprocessing: Preprocessing, direction: Direction
) -> Path | None:
    """Add one direction's back-translation jobs, and return the result with the binarized pairs.

    Return None if the direction has no monolingual text.
    """
    method, training = blueprint.system.backtranslation, blueprint.system.training
    if not (texts := blueprint.monolingual(method.monolingual, direction, "target")):
        return None
    model = _back_translator(blueprint, direction)
    work = Backtranslate(
        selection=model.choice(model.selected_as_helper(), direction.opposite),
        monolingual=by_key([preprocessing.without_held_out(text, direction) for text in texts]),
        ratio=method.ratio,
        parallel=by_key([*blueprint.data[direction].parallel.values()]) if method.ratio else None,
        decoding=method.decoding,
        seed=blueprint.seed,
        shard=0,
        shards=method.shards,
        device=training.device,
        precision=training.precision,
    )
    noise = method.noise if method.method == "noised_beam" else None
    return _in_shards(blueprint, preprocessing, direction, work, noise)


def distill(
    blueprint: Blueprint, preprocessing: Preprocessing, direction: Direction, method: Distillation
) -> Path:
    """Add the jobs in which the teachers translate one direction's sources.

    Return the result with the binarized pairs.
    """
    data, training = blueprint.data[direction], blueprint.system.training
    teachers = with_same_vocabulary(blueprint, "distillation", method.teachers, [direction])
    results = [teacher.selected() for teacher in teachers]
    if len(results) > 1:
        together = Ensemble(members=results, weights=None, decoding=method.decoding)
        results = [blueprint.jobs.add(f"{blueprint.name}.teachers", together)]
    leading = max(teachers, key=lambda teacher: teacher.languages.are_many)
    texts = [
        *data.parallel.values(),
        *blueprint.monolingual(method.monolingual, direction, "source"),
    ]
    work = Distill(
        selection=leading.choice(results[0], direction),
        monolingual=by_key([preprocessing.without_held_out(text, direction) for text in texts]),
        column=direction.arrange((0, 1), data.stored)[0],
        decoding=method.decoding,
        seed=blueprint.seed,
        shard=0,
        shards=method.shards or blueprint.system.backtranslation.shards,
        device=training.device,
        precision=training.precision,
    )
    return _in_shards(blueprint, preprocessing, direction, work)


def _in_shards(
    blueprint: Blueprint,
    preprocessing: Preprocessing,
    direction: Direction,
    work: Backtranslate,
    noise: Noise | None = None,
) -> Path:
    """Add a job for each shard of the work, and one that joins and binarizes them."""
    jobs, name = blueprint.jobs, blueprint.label(blueprint.name, direction)
    shards = [
        jobs.add(f"{name}.shard{i + 1}", work.model_copy(update={"shard": i}))
        for i in range(work.shards)
    ]
    given = Synthesize(
        shards=shards,
        text=preprocessing.text,
        direction=direction,
        stored=blueprint.data[direction].stored,
        seed=blueprint.seed,
        noise=noise,
        distilled=isinstance(work, Distill),
    )
    extra_key = work.identity_of_all_shards()
    return jobs.add(
        name,
        given,
        extra_key=[*extra_key, direction] if preprocessing.is_multilingual else extra_key,
    )


def _back_translator(blueprint: Blueprint, direction: Direction) -> PlannedModel:
    """The model that back-translates the monolingual text.

    It is the one that `backtranslation.system` names, or else a helper that trains in the opposite
    direction with this system's settings.
    """
    method = blueprint.system.backtranslation
    if method.system:
        model = blueprint.model(method.system, [direction.opposite])
        if not translates(model.languages, model.is_multilingual, direction.opposite):
            raise UserError(
                f"{blueprint.name}: `backtranslation.system` translates from {model.languages}, so "
                f"it cannot translate the monolingual text in {direction.target}. Name another "
                "model, or limit that monolingual corpus's `languages`."
            )
        return model

    # n rounds take 2n - 1 helper models, each back-translating for the next.
    number = blueprint.helpers_before or 2 * method.rounds - 1
    directions = tuple(own.opposite for own in blueprint.directions)
    system = blueprint.system.plain(directions, keep_cleaning=True)
    if number > 1:
        system = system.model_copy(update={"backtranslation": method})
    owner, role = blueprint.helps or blueprint.name, "reverse" if number % 2 else "forward"
    helper = replace(
        blueprint,
        name=f"{owner}.{role}{(number + 1) // 2}",
        system=system,
        directions=directions,
        helps=owner,
        helpers_before=number - 1,
    )
    return blueprint.planning.build(helper)
