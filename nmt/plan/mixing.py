"""Plans the corpora that a training mixes: real, back-translated, distilled and old data."""

from collections.abc import Iterator
from functools import partial

from nmt.direction import Direction
from nmt.plan.arguments.training import TrainingCorpus
from nmt.plan.blueprint import Blueprint
from nmt.plan.keys import key_of
from nmt.plan.preprocessing import Preprocessing
from nmt.plan.synthetic import backtranslate, distill


def training_corpora(
    blueprint: Blueprint,
    preprocessing: Preprocessing,
    direction: Direction,
    old: Preprocessing | None,
) -> Iterator[TrainingCorpus]:
    """Yield the training corpora of one direction.

    `old` is the starting system's `Preprocessing` if `start.old_data` mixes in its corpora.
    """
    system, data = blueprint.system, blueprint.data[direction]
    corpus = partial(TrainingCorpus, stored=data.stored, direction=direction)
    backtranslated = backtranslate(blueprint, preprocessing, direction)
    distillation = system.methods.distillation_at("sequence")

    repeat = system.backtranslation.upsample if backtranslated else 1
    if distillation and not distillation.keep_real:
        repeat = 0
    ratios = sum(entry.ratio or 0 for entry in data.data.train.values())
    real = (
        corpus(
            binarized=preprocessing.binarized(name, direction),
            weight=entry.weight,
            repeat=repeat,
            share=entry.ratio and repeat * entry.ratio / ratios,
        )
        for name, entry in data.data.train.items()
    )
    yield from sorted(real, key=key_of)

    if backtranslated:
        yield corpus(binarized=[backtranslated], synthetic=True, tagged=system.backtranslation.tag)
    if distillation:
        distilled = distill(blueprint, preprocessing, direction, distillation)
        yield corpus(binarized=[distilled], synthetic=True)
    if old and (theirs := old.filtered_corpora(direction)):
        # The old corpora are cleaned again, to remove this system's dev and test sentences.
        shards = (
            preprocessing.binarize_whole(data.clean(n, c), direction) for n, c in theirs.items()
        )
        yield corpus(
            binarized=sorted(shards, key=key_of), synthetic=True, share=system.start.old_data
        )
