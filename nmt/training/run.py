"""Building a training from its spec, running it, and writing its result."""

from pathlib import Path

import torch

from nmt.data.hints import chances_of_hints
from nmt.data.orders import AsWritten, Order
from nmt.hardware import can_compile
from nmt.locks import Lock
from nmt.models.huggingface.layout import is_hugging_face
from nmt.models.weights import save_weights
from nmt.precision import choose_precision, training_precision
from nmt.storage import link_or_copy
from nmt.tracking.journal import Journal
from nmt.training import methods
from nmt.training.checkpointing.checkpoints import load_checkpoint
from nmt.training.checkpointing.resuming import starting_point
from nmt.training.checkpointing.saving import Saver, StopRequests
from nmt.training.distributed.shards import gathered, is_sharded
from nmt.training.distributed.workers import Workers
from nmt.training.loop import Observer, Trainer
from nmt.training.monitoring.curves import Curves
from nmt.training.monitoring.samples import Samples
from nmt.training.monitoring.validation import Monitor, Validator
from nmt.training.optimization.optimizers import Optimizer
from nmt.training.optimization.plateau import ReduceOnPlateau
from nmt.training.outcome import STATE, TRANSLATIONS, Trained
from nmt.training.setup.assembly import Assembly
from nmt.training.setup.corpora import load_data
from nmt.training.setup.fine_tuning import HuggingFaceOrigin
from nmt.training.setup.origins import Origin
from nmt.training.setup.summary import record_setup
from nmt.training.spec import TrainingSpec
from nmt.training.state_folder import StateFolder
from nmt.training.update.gradients import Gradients
from nmt.training.update.sharded_gradients import ShardedGradients
from nmt.training.update.tasks import PARALLEL, Task, Tasks

_MICRO_BATCH_TOKENS = {"cpu": 1536, "cuda": 40960}
# `compile: auto` compiles if parameters × tokens in a step reach this. Below it, a GPU mostly waits
# for Python, and compiling gains little.
_WORTH_COMPILING = 1e11


def train(spec: TrainingSpec, workers: Workers, requests: StopRequests) -> None:
    """Train, resuming from the state folder if it has a checkpoint, and fill the output folder."""
    journal = Journal(spec.journal if workers.is_first else None)
    folder = StateFolder(spec.state)
    origin = origin_of(spec)
    parts = assemble(spec, origin, workers, journal)
    validator = Validator(
        parts.model,
        parts.dev_sets(spec.dev),
        parts.recipe.validate_every,
        spec.validation,
        spec.checkpoints,
        folder,
        journal,
    )
    saver = Saver(folder, spec.checkpoints, validator.kept, requests)
    record_setup(parts)
    trainer = _trainer(parts, _observers(parts, validator) | {"saver": saver})

    # Take a lock, because a worker of an earlier attempt may still be running and writing.
    with Lock(folder.path / f"worker{workers.rank}.lock"):
        checkpoint = None
        if workers.is_first:
            follows_limit = spec.training.anneals or spec.methods.follow_limit
            checkpoint = starting_point(folder, trainer.limit, follows_limit, journal)
        if checkpoint := workers.gather(checkpoint)[0]:
            trainer.load_state_dict(load_checkpoint(checkpoint, is_sharded(trainer.network)))
        else:
            origin.pass_state_to(trainer, parts.parallel_pairs)
        trainer.run()
        with gathered(trainer.network):
            if workers.is_first:
                _write_output(parts, trainer, validator)


def origin_of(spec: TrainingSpec) -> Origin:
    if spec.start and is_hugging_face(spec.start.folder):
        return HuggingFaceOrigin(spec, [], spec.start.folder, spec.start.frozen)
    return Origin.of(spec)


def assemble(spec: TrainingSpec, origin: Origin, workers: Workers, journal: Journal) -> Assembly:
    """Load the data, choose the automatic settings, build the model and install the methods."""
    text = origin.text
    terms, matches = chances_of_hints(spec.augmentation, text, bool(spec.for_memory))
    text = text.prepared(terms=terms > 0, matches=matches > 0)
    if terms or matches:
        journal.params({"augmentation.terms": terms, "augmentation.matches": matches})
    data = load_data(spec.corpora, text, spec.training.max_length, journal, spec.multilingual)
    recipe = origin.recipe(data)
    model = origin.build(recipe.architecture, text, workers)
    parts = Assembly(spec, recipe, model, data, workers, journal)
    order = Order() if spec.training.shuffle else AsWritten()
    parts.tasks[PARALLEL] = Task(parts.parallel(order), parts.cross_entropy)
    methods.install(parts)
    return parts


def _observers(parts: Assembly, validator: Validator) -> dict[str, Observer]:
    spec, model, journal, every = parts.spec, parts.model, parts.journal, validator.every
    pairs = validator.dev.first.pairs
    count = min(spec.validation.samples, len(pairs))
    shown = [pairs[i * len(pairs) // count] for i in range(count)]
    observers = {
        "curves": Curves(journal, spec.training.log_every),
        **parts.observers,
        "validator": validator,
        "samples": Samples(
            model, shown, spec.validation.samples_every or every, journal, spec.training.precision
        ),
    }
    for name, text in spec.monitored.items():
        observers[f"monitor.{name}"] = Monitor(name, model, parts.dev_sets([text]), every, journal)
    if spec.training.plateau:
        observers["plateau"] = ReduceOnPlateau(
            spec.training.plateau, parts.recipe.schedule, validator
        )
    return observers


def _trainer(parts: Assembly, observers: dict[str, Observer]) -> Trainer:
    settings = parts.spec.training
    recipe = parts.recipe
    workers = parts.workers
    network = parts.model.network
    parameters = sum(map(torch.numel, network.parameters()))
    micro_batch_tokens = settings.micro_batch_tokens or _micro_batch_tokens(parameters, workers)
    work = parameters * (recipe.caps.tokens or 0) if not parts.is_hugging_face else 0
    is_auto = settings.compile is None
    compiled = settings.compile or (
        is_auto and work >= _WORTH_COMPILING and can_compile(workers.device)
    )
    # Nodes may differ, but workers must exchange tensors of one type, so all use rank 0's
    # precision.
    own = training_precision(settings.precision, workers.device, recipe.architecture["width"])
    precision = workers.gather(own)[0]
    parts.journal.write("tags", values={"precision": precision})
    parts.journal.notice(
        f"For this hardware and model: training.precision={precision}, "
        f"training.compile={compiled}, "
        f"training.micro_batch_tokens={micro_batch_tokens}."
    )
    dtype = choose_precision(precision, workers.device)
    overlap = settings.overlap_exchange
    if overlap is None:  # on a CPU, the exchange would take cores from the backward pass
        overlap = workers.device.type == "cuda" and not is_sharded(network)
    gradients = ShardedGradients if is_sharded(network) else Gradients
    return Trainer(
        network=network,
        tasks=Tasks(parts.tasks, recipe.limit, parts.spec.methods.phases or ()),
        gradients=gradients(
            network, workers, micro_batch_tokens, precision, compiled, is_auto, overlap
        ),
        clipping=(settings.clip_norm, settings.clip_value),
        optimizer=Optimizer(
            network,
            settings.optimizer,
            recipe.weight_decay,
            settings.momentum,
            workers,
            dtype,
            recipe.embedding_rate,
        ),
        schedule=recipe.schedule,
        limit=recipe.limit,
        workers=workers,
        seed=parts.spec.seed,
        observers=observers,
    )


def _micro_batch_tokens(parameters: int, workers: Workers) -> int:
    """The default micro-batch size.

    It is smaller for a model of over a billion parameters, because under FSDP it cannot shrink when
    memory runs out.
    """
    usual = _MICRO_BATCH_TOKENS[workers.device.type]
    return min(usual, 4096) if parameters > 1e9 else usual


def _write_output(parts: Assembly, trainer: Trainer, validator: Validator) -> None:
    output, folder = parts.spec.output, validator.folder
    parts.model.save(output)
    trained = Trained(output, {**validator.candidates()})
    for step in validator.kept():
        link_or_copy(folder.weights(step), trained.weights(step))
    for name, observer in trainer.observers.items():
        if weights := observer.weights():
            save_weights(weights, trained.weights(name))
            trained.candidates[name] = [name]
    (output / TRANSLATIONS).mkdir(exist_ok=True)
    for file in filter(Path.exists, map(folder.translation, validator.history)):
        link_or_copy(file, output / TRANSLATIONS / file.name)
    link_or_copy(folder.checkpoint(trainer.progress.step), output / STATE)
    trained.save()
