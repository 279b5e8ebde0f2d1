"""The entry point of planning: `plan_experiment` turns an experiment into its plan."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from nmt.plan.arguments.base import EvaluationText
from nmt.plan.arguments.evaluation import Publish
from nmt.plan.evaluation import Evaluation, OppositeEvaluation
from nmt.plan.inspection import FileInspector
from nmt.plan.jobs import Job, Jobs, result_of
from nmt.plan.models.catalogue import Catalogue
from nmt.plan.models.trained import TrainedModel
from nmt.plan.outside import OutsideEvaluation
from nmt.plan.placeholders import with_placeholders_chosen
from nmt.plan.plan import Plan
from nmt.plan.receipts import Receipt, receipts_of
from nmt.plan.store import Store
from nmt.settings.back_ends import Place, with_back_ends
from nmt.settings.experiment import Experiment
from nmt.settings.training import Training

_CHECKS = ("read", "clean", "adopt", "configure", "collect", "fetch_comet", "fetch_encoder")


def plan_experiment(experiment: Experiment, digest: Callable[[Path], str]) -> Plan:
    """Work out all the jobs of an experiment. `digest` returns the SHA-256 of a file."""
    inspector = FileInspector(Store(experiment.output).root / "holdings.json", digest)
    experiment = with_placeholders_chosen(experiment, inspector)
    experiment = with_back_ends(experiment, _converted_before(Store(experiment.output)))
    catalogue = Catalogue(experiment, digest, inspector)
    plan = _plan(catalogue)
    if rivals := _differing_only_in_numerics(catalogue):
        plan = _plan(Catalogue(experiment, digest, inspector, numerics_in_key=rivals))
    inspector.save()
    return plan


def _plan(catalogue: Catalogue) -> Plan:
    experiment, jobs = catalogue.experiment, catalogue.jobs
    # Plan each system after those that it builds on, so that a long chain does not recurse deeply.
    order = TopologicalSorter({name: experiment.builds_on(name) for name in experiment.systems})
    evaluations, planned = {}, {}
    for name in order.static_order():
        evaluations[name] = [*_evaluations(catalogue, name)]
        planned[name] = [evaluation.plan() for evaluation in evaluations[name]]
    runs = [run for name in experiment.systems for run, _ in planned[name]]
    outcomes = [outcome for name in experiment.systems for _, outcome in planned[name]]
    # If systems have different sets under one name, the baseline's keeps the plain name, and the
    # others are prefixed with their system's.
    sets: dict[str, EvaluationText] = {}
    for name in sorted(experiment.systems, key=lambda name: name != experiment.baseline):
        for label, text in (item for one in evaluations[name] for item in one.sets.items()):
            if sets.setdefault(label, text) != text and text not in sets.values():
                sets[f"{name}.{label}"] = text
    publish = jobs.add(
        experiment.name,
        Publish(
            outcomes=outcomes,
            baseline=experiment.baseline,
            sets=sets,
            aligned=_aligned(jobs),
            warnings=[*catalogue.warnings.values()],
        ),
        # The MLflow settings and parameters go into the key, so that a change to them publishes
        # again and updates MLflow.
        extra_key=[experiment.tracking, [[run.key, run.params] for run in runs]],
    )

    # Drop the jobs that nothing uses. Planning adds some only in order to compare their keys.
    used = {publish.name}
    for key, job in reversed(jobs.items()):
        used.update([*job.inputs, *job.after] if key in used else ())
    kept = [job for job in jobs.values() if job.key in used]
    checks = _early_checks(kept)
    ordered = {job.key: replace(job, after=checks) if job.stage == "train" else job for job in kept}
    return Plan(experiment.name, experiment.tracking, ordered, runs, publish.name)


def _early_checks(jobs: list[Job]) -> list[str]:
    """The keys of the jobs that check users' files. Trainings wait for them, so errors show early.

    A check that itself depends on a training is left out, since waiting for it could form a cycle.
    """
    late = set[str]()
    for job in jobs:
        if job.stage == "train" or not late.isdisjoint([*job.inputs, *job.after]):
            late.add(job.key)
    return [job.key for job in jobs if job.stage in _CHECKS and job.key not in late]


def _aligned(jobs: Jobs) -> dict[str, Path]:
    """The aligned corpora by name.

    If systems align one corpus in several ways, the second and later versions get the suffixes
    `.2`, `.3` and so on.
    """
    results, seen = {}, Counter[str]()
    for job in (job for job in jobs.values() if job.stage == "gather"):
        seen[job.name] += 1
        results[f"{job.name}.{seen[job.name]}" if seen[job.name] > 1 else job.name] = result_of(job)
    return results


def _converted_before(store: Store) -> set[Place]:
    """The Marian models that earlier runs have converted into nmt's own Transformer."""
    receipts = receipts_of("adopt", store)
    converted = (receipt.arguments for receipt in receipts if receipt.arguments.get("languages"))
    return {given.get("hub") or Path(given["folder"]) for given in converted}


def _evaluations(catalogue: Catalogue, name: str) -> Iterator[Evaluation | OutsideEvaluation]:
    for seed in catalogue.experiment.seeds:
        if catalogue.experiment.systems[name].is_outside:
            yield OutsideEvaluation(name, catalogue.blueprints(name, seed)[0])
            continue
        for model in map(catalogue.build, catalogue.blueprints(name, seed)):
            yield Evaluation(name, model)
            if (
                isinstance(model, TrainedModel)
                and model.blueprint.system.methods.online_backtranslation
            ):
                yield OppositeEvaluation(name, model)


def _differing_only_in_numerics(catalogue: Catalogue) -> frozenset[str]:
    """The names of the models that need settings such as `training.precision` in their keys.

    Those numerical settings affect only rounding. They normally stay out of keys, so that a run
    can move to other hardware. But two systems that differ in nothing else are meant to be
    compared, so each needs its own training. The system whose settings made the stored result keeps
    the usual key, or else the first system does. The others are returned.
    """
    sharing: dict[Path, dict[str, dict[str, Any]]] = {}
    for name, model in catalogue.built.items():
        if isinstance(model, TrainedModel) and not model.blueprint.helps:
            sharing.setdefault(model.training, {})[name] = model.blueprint.system.training.numerics
    rivals = set[str]()
    for result, models in sharing.items():
        kept, *others = models.values()
        if any(other != kept for other in others):
            if receipt := Receipt.read(catalogue.experiment.output / result):
                kept = Training(**receipt.arguments["training"]).numerics
            rivals |= {name for name, numerics in models.items() if numerics != kept}
    return frozenset(rivals)
