"""Putting the parts of a training together, and running it to its end."""

import math

import numpy as np
import torch
from filelock import FileLock

from nmt.corpus.stored import StoredCorpus
from nmt.data.augmentation import Augmenter
from nmt.data.binarized import read_binarized, read_weights
from nmt.data.pairs import Corpus, Indices, Pairs
from nmt.data.stream import ShuffledStream
from nmt.errors import UserError
from nmt.hardware import can_compile, choose_precision
from nmt.models.folder import TranslationModel, build_network
from nmt.settings.decoding import Decoding
from nmt.storage import link_or_copy
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import BACKTRANSLATED
from nmt.tracking.journal import Journal
from nmt.training.checkpoints import load_checkpoint
from nmt.training.curves import Curves
from nmt.training.evaluation import DevSet
from nmt.training.gradients import Gradients, Task
from nmt.training.loop import Trainer
from nmt.training.objectives import CrossEntropy
from nmt.training.optimizers import Optimizer
from nmt.training.outcome import Trained
from nmt.training.recipe import Recipe
from nmt.training.resuming import starting_point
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
    pairs, members = _load_pairs(spec, journal)
    tokens = int(pairs.target_lengths[members].sum())
    recipe = Recipe(_real_tokens(spec), tokens, spec.model, spec.training, spec.validation)
    model = _fresh_model(spec, recipe, workers)
    _describe(journal, recipe, model, len(members), tokens, workers)

    dev = DevSet(
        StoredCorpus(spec.dev),
        spec.reverse,
        model.text,
        spec.scoring,
        workers,
        spec.validation.batch_tokens,
    )
    validator = Validator(
        model, dev, recipe.validate_every, spec.validation.metric, spec.checkpoints, folder, journal
    )
    trainer = _trainer(spec, recipe, model, pairs, members, workers)
    trainer.observers = {
        "curves": Curves(journal, spec.training.log_every),
        "validator": validator,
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
            trained.save()


def _load_pairs(spec: TrainingSpec, journal: Journal) -> tuple[Pairs, Indices]:
    """All pairs, and the ones that make up an epoch."""
    corpora = []
    for corpus in spec.corpora:
        tag = BACKTRANSLATED if corpus.tagged else None
        for shard in corpus.binarized:
            source, target = read_binarized(shard)[:: -1 if spec.reverse else 1]
            corpora.append(
                Corpus(source, target, corpus.weight, corpus.repeat, tag, read_weights(shard))
            )
    pairs = Pairs(corpora)
    repeats = pairs.repeats(spec.training.max_length)
    if too_long := int((repeats == 0).sum()):
        problem = (
            f"{too_long:,} of {len(pairs):,} pairs have more than `training.max_length` "
            f"({spec.training.max_length}) subwords on a side"
        )
        if too_long == len(pairs):
            raise UserError(f"{problem}. Raise it, or split the text into sentences.")
        journal.notice(f"{problem}, and are left out.")
    journal.params({"too_long_pairs": too_long})
    return pairs, np.repeat(np.arange(len(pairs), dtype=np.uint32), repeats)


def _real_tokens(spec: TrainingSpec) -> int:
    """On the target side, with EOS, and without upsampling."""
    real = (read_binarized(shard) for c in spec.corpora if not c.synthetic for shard in c.binarized)
    targets = (source if spec.reverse else target for source, target in real)
    return sum(len(target.ids) + len(target) for target in targets)


def _fresh_model(spec: TrainingSpec, recipe: Recipe, workers: Workers) -> TranslationModel:
    text = TextPipeline.load(spec.text).oriented(spec.reverse)
    architecture = recipe.architecture | {"vocabulary_size": len(text.target.vocabulary)}
    torch.manual_seed(spec.seed)  # the same weights on every worker
    network = build_network(architecture).to(workers.device)
    return TranslationModel(architecture, network, text, Decoding(method="greedy"))


def _trainer(
    spec: TrainingSpec,
    recipe: Recipe,
    model: TranslationModel,
    pairs: Pairs,
    members: Indices,
    workers: Workers,
) -> Trainer:
    settings, network = spec.training, model.network
    augmenter = Augmenter(spec.augmentation, model.text, settings.max_length)
    stream = ShuffledStream(pairs, members, recipe.batch_tokens, spec.seed, augmenter or None)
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
