"""Putting the parts of a training together, and running it to its end."""

import math

from filelock import FileLock

from nmt.corpus.stored import StoredCorpus
from nmt.data.augmentation import Augmenter
from nmt.data.stream import ShuffledStream
from nmt.hardware import can_compile, choose_precision
from nmt.models.folder import TranslationModel
from nmt.storage import link_or_copy
from nmt.tracking.journal import Journal
from nmt.training.checkpoints import load_checkpoint
from nmt.training.corpora import TrainingData, load_data
from nmt.training.curves import Curves
from nmt.training.evaluation import DevSet
from nmt.training.gradients import Gradients, Task
from nmt.training.loop import Trainer
from nmt.training.objectives import CrossEntropy
from nmt.training.optimizers import Optimizer
from nmt.training.origins import Origin
from nmt.training.outcome import STATE, Trained
from nmt.training.recipe import Recipe
from nmt.training.resuming import starting_point
from nmt.training.samples import Samples
from nmt.training.saving import Saver, StopRequests
from nmt.training.spec import TrainingSpec
from nmt.training.state_folder import StateFolder
from nmt.training.validation import Validator
from nmt.training.workers import Workers

_MICRO_BATCH_TOKENS = {"cpu": 1536, "cuda": 40960}


def train(spec: TrainingSpec, workers: Workers, requests: StopRequests) -> None:
    """Train from wherever the state folder left off, and fill the output folder."""
    journal = Journal(spec.journal if workers.is_first else None)
    folder = StateFolder(spec.state)
    origin = Origin.of(spec)
    text = origin.text
    data = load_data(spec.corpora, spec.reverse, text, spec.training.max_length, journal)
    recipe = Recipe(
        data.real_tokens,
        data.tokens,
        spec.model,
        spec.training,
        spec.validation,
        origin.architecture,
    )
    model = origin.build(recipe.architecture, text, workers.device)
    _describe(journal, recipe, model, len(data.mixture), data.tokens, workers)

    dev = DevSet(
        StoredCorpus(spec.dev),
        spec.reverse,
        model.text,
        spec.scoring.with_metric(spec.validation.metric),
        workers,
        spec.validation.batch_tokens,
    )
    validator = Validator(
        model, dev, recipe.validate_every, spec.validation.metric, spec.checkpoints, folder, journal
    )
    trainer = _trainer(spec, recipe, model, data, workers)
    for name, state in origin.state().items():
        trainer.parts()[name].load_state_dict(state)
    shown = dev.pairs[:: max(1, len(dev.pairs) // max(1, spec.validation.samples))][
        : spec.validation.samples
    ]
    trainer.observers = {
        "curves": Curves(journal, spec.training.log_every),
        "validator": validator,
        "samples": Samples(model, shown, recipe.validate_every, journal),
        "saver": Saver(folder, spec.checkpoints, validator.kept, requests),
    }

    # An earlier attempt's writer may outlive the process that started it.
    with FileLock(folder.path / f"worker{workers.rank}.lock"):
        checkpoint = None
        if workers.is_first:
            checkpoint = starting_point(folder, recipe.limit, spec.training.anneals, journal)
        if checkpoint := workers.gather(checkpoint)[0]:
            trainer.load_state_dict(load_checkpoint(checkpoint))
        trainer.run()
        if workers.is_first:
            model.save(spec.output)
            trained = Trained(spec.output, validator.last, validator.best)
            for step in validator.kept():
                link_or_copy(folder.weights(step), trained.weights(step))
            link_or_copy(folder.checkpoint(trainer.progress.step), spec.output / STATE)
            trained.save()


def _trainer(
    spec: TrainingSpec,
    recipe: Recipe,
    model: TranslationModel,
    data: TrainingData,
    workers: Workers,
) -> Trainer:
    settings, network = spec.training, model.network
    augmenter = Augmenter(spec.augmentation, model.text, settings.max_length)
    stream = ShuffledStream(
        data.pairs, data.mixture, recipe.batch_tokens, spec.seed, augmenter or None
    )
    micro_batch_tokens = settings.micro_batch_tokens or _MICRO_BATCH_TOKENS[workers.device.type]
    compiled = can_compile(workers.device) if settings.compile is None else settings.compile
    dtype = choose_precision(settings.precision, workers.device)
    return Trainer(
        network=network,
        tasks=[Task(stream, CrossEntropy(settings.label_smoothing))],
        gradients=Gradients(network, workers, micro_batch_tokens, settings.precision, compiled),
        clip_norm=settings.clip_norm,
        optimizer=Optimizer(network, settings.optimizer, settings.weight_decay, workers, dtype),
        schedule=recipe.schedule,
        limit=recipe.limit,
        workers=workers,
        seed=spec.seed,
    )


def _describe(
    journal: Journal,
    recipe: Recipe,
    model: TranslationModel,
    pairs: int,
    tokens: int,
    workers: Workers,
) -> None:
    parameters = sum(parameter.numel() for parameter in model.network.parameters())
    counts = {
        "parameters": parameters,
        "vocabulary_size": len(model.text.target.vocabulary),
        "pairs_per_epoch": pairs,
        "tokens_per_epoch": tokens,
    }
    journal.params(counts | {name: choice.value for name, choice in recipe.choices.items()})
    hardware = f"{workers.size} × {workers.device.type}"
    journal.write("tags", values={"workers": hardware})
    journal.notice(f"{parameters:,} parameters, {pairs:,} pairs in an epoch, on {hardware}.")
    if recipe.choices:
        journal.notice(f"Chosen: {recipe.explanation()}.")
    epochs, steps = recipe.limit.epochs or math.inf, recipe.limit.steps or math.inf
    if recipe.schedule.warmup_steps > min(steps, epochs * tokens / recipe.batch_tokens):
        journal.notice("Warning: training ends before its warm-up. Lower `training.warmup_steps`.")
