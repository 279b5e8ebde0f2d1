"""A system's `train` job. Its arguments are the fields of `nmt.training.spec.TrainingSpec`."""

from typing import TYPE_CHECKING, Any

from nmt.errors import UserError
from nmt.plan.jobs import STAGE_VERSIONS, Job, Within, key_of
from nmt.plan.store import MODEL
from nmt.plan.synthetic import backtranslate, distill
from nmt.settings.data import DEV
from nmt.settings.model import Model
from nmt.settings.plugins import source_of
from nmt.settings.training import LIMITS

if TYPE_CHECKING:
    from nmt.plan.systems import SystemPlanner


def plan_training(planner: "SystemPlanner") -> Job:
    system, sets = planner.system, planner.data.evaluation_sets
    arguments: dict[str, Any] = {
        "corpora": _corpora(planner),
        "dev": sets[DEV],
        "text": planner.data.text,
        "reverse": planner.reverse,
        "augmentation": system.augmentation,
        "model": system.model,
        "training": system.training,
        "validation": system.validation,
        "checkpoints": system.checkpoints,
        "scoring": system.validation_metrics,
        "seed": planner.seed,
        "monitored": {name: sets[name] for name in system.validation.monitor},
        **_origin(planner),
        **_methods(planner),
    }
    unlimited = {"training": system.training.model_copy(update=dict.fromkeys(LIMITS))}
    plugins = [source_of(name, planner.experiment.folder) for name in system.methods.plugins or ()]
    code = [planner.digest(file) for file, _ in plugins] or None
    unkeyed = {
        "lineage": key_of([STAGE_VERSIONS["train"], arguments | unlimited, code]),
        "import_from": [str(folder) for _, folder in plugins],
    }
    return planner.jobs.add("train", planner.name, unkeyed=unkeyed, follows=code, **arguments)


def _corpora(planner: "SystemPlanner") -> list[dict[str, Any]]:
    system, data = planner.system, planner.data
    method, distillation = system.backtranslation, system.methods.teaching("sequence")
    repeat = method.upsample if method.monolingual else 1
    if distillation and not distillation.keep_real:
        repeat = 0
    ratios = sum(corpus.ratio or 0 for corpus in system.data.train.values())
    corpora: list[dict[str, Any]] = [
        {
            "binarized": data.binarized(name),
            "weight": corpus.weight,
            "repeat": repeat,
            "share": corpus.ratio and repeat * corpus.ratio / ratios,
        }
        for name, corpus in system.data.train.items()
    ]
    corpora.sort(key=key_of)

    def add(shards: list[Job], **more: Any) -> None:
        corpora.append({"binarized": shards, "synthetic": True, **more})

    if method.monolingual:
        add([backtranslate(planner)], tagged=method.tag)
    if distillation:
        add([distill(planner, distillation)])
    if system.start.old_data and (other := planner.other(str(system.start.model))):
        old = [data.borrow(name, other.data.filtered(name)) for name in other.data.parallel]
        add(sorted(old, key=key_of), share=system.start.old_data)
    return corpora


def _methods(planner: "SystemPlanner") -> dict[str, Any]:
    methods, data, monolingual = planner.system.methods, planner.data, {}
    for method, names in methods.monolingual().items():
        for side in getattr(getattr(methods, method), "sides", ("source", "target")):
            if method != "distillation" and (texts := data.monolingual(names, side)):
                monolingual[f"{method}.{side}"] = [data.binarize_raw(t.name, t) for t in texts]
    teachers = []
    if distillation := methods.teaching("word"):
        found = planner.alike("distillation", distillation.teachers, with_own=True)
        teachers = [Within(job, MODEL) for job in found]
    return {"methods": methods, "monolingual": monolingual, "teachers": teachers}


def _origin(planner: "SystemPlanner") -> dict[str, Any]:
    """The arguments of a training that does not start from fresh weights."""
    start, combination = planner.system.start, planner.system.combination
    inherited: dict[str, Any] = {"model": Model(dropout=planner.system.model.dropout)}
    if combination:
        models = planner.alike("combination", combination.members)
        members = [
            {"folder": Within(job, MODEL), "frozen": name in combination.frozen}
            for job, name in zip(models, combination.members, strict=True)
        ]
        how = {"method": combination.method, "width": combination.width}
        return inherited | {"members": members, "combination": how}
    if not start:
        return {}
    other = planner.other(str(start.model))
    if start.data_position and other and _data_order(planner) != _data_order(other):
        raise UserError(
            f"{planner.name}: `start.data_position` needs the same training data and "
            f"`batch_tokens` as {other.name}."
        )
    taken = {
        "folder": planner.starting_model(),
        "optimizer": start.optimizer,
        "data_position": start.data_position,
        "frozen": sorted(set(start.frozen)),
    }
    return inherited | {"start": taken}


def _data_order(planner: "SystemPlanner") -> str:
    system = planner.system
    extra = system.backtranslation, system.start.old_data
    return key_of([planner.data.parallel, planner.seed, system.training.batch_tokens, *extra])
