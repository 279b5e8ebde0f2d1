"""From an experiment to its plan. Of users' files it takes only names, sizes and hashes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from nmt.plan.jobs import STAGE_VERSIONS, Job, Jobs, key_of
from nmt.plan.plan import Plan, Run
from nmt.plan.preparation import Preparation, by_key
from nmt.settings.backtranslation import Backtranslation
from nmt.settings.data import DEV
from nmt.settings.decoding import Decoding
from nmt.settings.experiment import Experiment, System
from nmt.settings.flattening import flatten
from nmt.settings.training import LIMITS

# A model that other jobs build on is selected greedily, so that `decoding` retrains nothing.
GREEDY = Decoding(method="greedy")
_TAGGED = 100  # checksums of a glob's files: an MLflow tag holds 8,000 characters


def plan_experiment(experiment: Experiment, digest: Callable[[Path], str]) -> Plan:
    """`digest` gives the SHA-256 of a file."""
    jobs, runs, outcomes = Jobs(), [], []
    for name, system in experiment.systems.items():
        for seed in experiment.seeds:
            reverse, label = experiment.is_reverse(system), f"{name}.seed{seed}"
            planner = SystemPlanner(jobs, experiment, digest, system, reverse, label, seed)
            run, outcome = planner.evaluate(name)
            runs.append(run)
            outcomes.append(outcome)
    publish = jobs.add(
        "publish",
        experiment.name,
        outcomes=outcomes,
        # A run that syncs to MLflow must follow a change in these, too.
        follows=[experiment.tracking, [run.key for run in runs]],
    )

    # A fault in any file should show before any training starts.
    checks = [job.key for job in jobs.values() if job.stage in ("read", "clean")]
    ordered = {
        key: replace(job, after=checks) if job.stage == "train" else job
        for key, job in jobs.items()
    }
    return Plan(experiment.name, experiment.tracking, ordered, runs, publish.key)


@dataclass(frozen=True)
class SystemPlanner:
    """Adds the jobs of one system and seed, and of the models that it builds on."""

    jobs: Jobs
    experiment: Experiment
    digest: Callable[[Path], str]
    system: System
    reverse: bool
    """Whether it translates from the data's target side into its source side."""
    name: str
    seed: int
    helpers: int | None = None
    """For a helper model of back-translation, the helpers that come before it."""

    @cached_property
    def data(self) -> Preparation:
        return Preparation(self.jobs, self.system, self.experiment.languages, self.digest)

    @property
    def device(self) -> dict[str, Any]:
        return {"device": self.system.training.device}

    def evaluate(self, system_name: str) -> tuple[Run, dict[str, Any]]:
        """Plan up to the scores. Return the MLflow run, and what `publish` needs."""
        system = self.system
        train = self.train()
        select = self.select(train, system.decoding)
        translations, scores = {}, {}
        for name, test_set in self.data.evaluation_sets.items():
            has_target = self.data.has_references(name)
            if self.reverse and not has_target:
                continue
            translations[name] = select if name == DEV else self._translate(name, select)
            if has_target:
                scores[name] = self._score(name, test_set, translations[name])

        params = flatten(system) | {"system": system_name, "seed": self.seed}
        run = Run(
            key=key_of([select, params]),
            name=self.name,
            system=system_name,
            seed=self.seed,
            params=params,
            config=self.experiment.standalone(system_name, self.seed),
            checksums={
                ".".join(place): " ".join(self.data.checksum(f.file) for f in files[:_TAGGED])
                for place, files in system.data.files().items()
            },
            subwords=self.data.subwords.key,
            train=train.key,
            select=select.key,
            scores={name: job.key for name, job in scores.items()},
        )
        outcome = {"system": system_name, "seed": self.seed, "selection": select}
        return run, outcome | {"translations": translations, "scores": scores}

    def train(self) -> Job:
        system, method = self.system, self.system.backtranslation
        corpora = [
            {
                "binarized": self.data.binarized(name),
                "weight": corpus.weight,
                "repeat": method.upsample if method.monolingual else 1,
            }
            for name, corpus in system.data.train.items()
        ]
        corpora.sort(key=key_of)
        if method.monolingual:
            corpora.append(
                {"binarized": [self._synthesize()], "synthetic": True, "tagged": method.tag}
            )
        arguments: dict[str, Any] = {
            "corpora": corpora,
            "dev": self.data.evaluation_sets[DEV],
            "text": self.data.subwords,
            "reverse": self.reverse,
            "augmentation": system.augmentation,
            "model": system.model,
            "training": system.training,
            "validation": system.validation,
            "checkpoints": system.checkpoints,
            "scoring": system.scoring,
            "seed": self.seed,
        }
        unlimited = {"training": system.training.model_copy(update=dict.fromkeys(LIMITS))}
        lineage = key_of([STAGE_VERSIONS["train"], arguments | unlimited])
        return self.jobs.add("train", self.name, unkeyed={"lineage": lineage}, **arguments)

    def select(self, train: Job, decoding: Decoding) -> Job:
        system = self.system
        averages = self.jobs.add("average", self.name, trained=train, averaging=system.averaging)
        return self.jobs.add(
            "select",
            self.name,
            unkeyed=self.device,
            candidates=averages,
            dev=self.data.evaluation_sets[DEV],
            reverse=self.reverse,
            decoding=decoding,
            scoring=system.scoring,
            metric=system.validation.metric,
        )

    def _synthesize(self) -> Job:
        method = self.system.backtranslation
        translator = self._backtranslator()
        work: dict[str, Any] = {
            "selection": translator.select(translator.train(), GREEDY),
            "monolingual": self._monolingual(),
            "ratio": method.ratio,
            "parallel": by_key([*self.data.parallel.values()]) if method.ratio else None,
            "decoding": method.decoding,
            "seed": self.seed,
        }
        shards = [
            self.jobs.add(
                "backtranslate",
                f"{self.name}.shard{shard + 1}",
                unkeyed=self.device,
                shard=shard,
                shards=method.shards,
                **work,
            )
            for shard in range(method.shards)
        ]
        return self.jobs.add(
            "synthesize",
            self.name,
            # The shards add up to the same text however many they are.
            unkeyed={"shards": shards},
            follows=[STAGE_VERSIONS["backtranslate"], work],
            text=self.data.subwords,
            reverse=self.reverse,
            noise=method.noise if method.method == "noised_beam" else None,
            seed=self.seed,
        )

    def _backtranslator(self) -> "SystemPlanner":
        method, run = self.system.backtranslation, f"seed{self.seed}"
        other_way = replace(self, reverse=not self.reverse, helpers=None)
        if method.system:
            system = self.experiment.systems[method.system]
            return replace(other_way, system=system, name=f"{method.system}.{run}")

        # n rounds take 2n - 1 helper models, each back-translating for the next.
        helpers = self.helpers or 2 * method.rounds - 1
        system = self.system.model_copy(
            update={
                "languages": self.system.languages.swapped(),
                "scoring": self.system.scoring.for_another_language(),
                "backtranslation": method if helpers > 1 else Backtranslation(),
            }
        )
        role = "reverse" if helpers % 2 else "forward"
        name = f"{self.name.rpartition(run)[0]}{run}.{role}{(helpers + 1) // 2}"
        return replace(other_way, system=system, name=name, helpers=helpers - 1)

    def _monolingual(self) -> list[Job]:
        side = "source" if self.reverse else "target"
        return self.data.monolingual(self.system.backtranslation.monolingual, side)

    def _translate(self, name: str, select: Job) -> Job:
        return self.jobs.add(
            "translate",
            f"{self.name}.{name}",
            unkeyed=self.device | {"batch_tokens": self.system.decoding.batch_tokens},
            selection=select,
            test_set=self.data.evaluation_sets[name],
            reverse=self.reverse,
        )

    def _score(self, name: str, test_set: Job, translation: Job) -> Job:
        overlap = None
        if name not in self.system.data.excluded:
            seen = by_key([*self.data.parallel.values(), *self._monolingual()])
            overlap = self.jobs.add("overlap", name, test_set=test_set, corpora=seen)
        return self.jobs.add(
            "score",
            f"{self.name}.{name}",
            translation=translation,
            test_set=test_set,
            reverse=self.reverse,
            language=self.system.languages.target,
            scoring=self.system.scoring,
            overlap=overlap,
        )
