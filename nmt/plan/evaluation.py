"""The jobs that translate and score with one system and seed."""

from dataclasses import dataclass
from typing import Any

from nmt.plan.jobs import Job, Within, key_of
from nmt.plan.plan import Run
from nmt.plan.preparation import by_key
from nmt.plan.store import MODEL
from nmt.plan.synthetic import monolingual_text
from nmt.plan.systems import SystemPlanner
from nmt.settings.data import DEV
from nmt.settings.experiment import REVERSE
from nmt.settings.flattening import flatten

_TAGGED = 100  # checksums of a glob's files: an MLflow tag holds 8,000 characters


@dataclass(frozen=True)
class Evaluation:
    planner: SystemPlanner
    system_name: str
    flipped: bool = False
    """Whether it is for the other direction of a jointly trained system."""

    @property
    def suffix(self) -> str:
        return REVERSE if self.flipped else ""

    @property
    def name(self) -> str:
        return self.planner.name + self.suffix

    @property
    def reverse(self) -> bool:
        return self.planner.reverse != self.flipped

    def plan(self) -> tuple[Run, dict[str, Any]]:
        """Return the MLflow run, and the `Outcome` that `publish` needs."""
        planner, model = self.planner, self.planner.model(flipped=self.flipped)
        translations, scores = {}, {}
        others: dict[str, dict[str, Job]] = {}
        for name, (test_set, has_references) in self._sets().items():
            if name == DEV and model.stage == "select":
                translations[name] = model
            else:
                translations[name] = self._translate(name, Within(model, MODEL), test_set)
            if not has_references:
                continue
            scores[name] = self._score(name, test_set, translations[name])
            for checkpoint, folder in self._other_checkpoints(name).items():
                output = self._translate(f"{checkpoint}.{name}", folder, test_set)
                score = self._score(name, test_set, output, checkpoint)
                others.setdefault(checkpoint, {})[name] = score

        has_validations = not (planner.system.ensemble or self.flipped)
        outcome = {
            "system": self.system_name + self.suffix,
            "seed": planner.seed,
            "selection": model,
            "translations": translations,
            "scores": scores,
            "other_scores": others,
            "export": self._export(),
            "validations": Within(planner.train, "validations") if has_validations else None,
        }
        more = {f"{name}/{c}": job for c, sets in others.items() for name, job in sets.items()}
        return self._run(model, scores | more), outcome

    def _run(self, model: Job, scores: dict[str, Job]) -> Run:
        planner, system, data = self.planner, self.planner.system, self.planner.data
        published = self.system_name + self.suffix
        params = flatten(system) | {"system": published, "seed": planner.seed}
        return Run(
            key=key_of([model, {k: v for k, v in params.items() if not k.startswith("export.")}]),
            name=self.name,
            system=published,
            seed=planner.seed,
            params=params,
            config=planner.experiment.standalone(self.system_name, planner.seed),
            checksums={
                ".".join(place): " ".join(data.checksum(f.file) for f in files[:_TAGGED])
                for place, files in system.data.files().items()
            },
            subwords=(model if system.ensemble else data.text).key,
            train=(model if system.ensemble else planner.train).key,
            select=model.key,
            scores={name: job.key for name, job in scores.items()},
        )

    def _other_checkpoints(self, test_set: str) -> dict[str, Within]:
        """Those that are scored on this set beside the selected one. `select` does so for dev."""
        planner, system = self.planner, self.planner.system
        exported = {"ctranslate2": Within(job, MODEL)} if (job := self._export()) else {}
        if self.flipped or system.ensemble:
            return exported
        names = system.candidates if system.checkpoints.score_on_test and test_set != DEV else []
        start = {"start": planner.starting_model()} if system.start else {}
        return start | exported | {name: Within(planner.candidates(), name) for name in names}

    def _export(self) -> Job | None:
        if not (weights := self.planner.system.export.ctranslate2):
            return None
        model = self.planner.model(flipped=self.flipped)
        return self.planner.jobs.add("export", self.name, selection=model, weights=weights)

    def _sets(self) -> dict[str, tuple[Job, bool]]:
        """Each with whether it has references. A starting system's dev shows what is forgotten."""
        planner, data = self.planner, self.planner.data
        sets = {
            name: (job, data.has_references(name)) for name, job in data.evaluation_sets.items()
        }
        start = planner.system.start.model
        if start and (other := planner.other(start)):
            old = other.data.evaluation_sets[DEV]
            if all(old.key != job.key for job, _ in sets.values()):
                sets[f"{start}.{DEV}"] = old, True
        return {name: entry for name, entry in sets.items() if entry[1] or not self.reverse}

    def _translate(self, name: str, model: Within, test_set: Job) -> Job:
        planner = self.planner
        return planner.jobs.add(
            "translate",
            f"{self.name}.{name}",
            unkeyed=planner.hardware,
            model=model,
            test_set=test_set,
            reverse=self.reverse,
            decoding=planner.system.decoding,
        )

    def _score(self, name: str, test_set: Job, translation: Job, checkpoint: str = "") -> Job:
        planner, system, overlap = self.planner, self.planner.system, None
        if name not in system.data.excluded and not (system.ensemble or checkpoint):
            named = [name for names in system.methods.monolingual().values() for name in names]
            texts = [
                *planner.data.monolingual(named, "source"),
                *planner.data.monolingual(named, "target"),
            ]
            seen = by_key([*planner.data.parallel.values(), *monolingual_text(planner), *texts])
            overlap = planner.jobs.add("overlap", name, test_set=test_set, corpora=seen)
        return planner.jobs.add(
            "score",
            translation.name if checkpoint else f"{self.name}.{name}",
            translation=translation,
            test_set=test_set,
            reverse=self.reverse,
            language=system.languages.source if self.flipped else system.languages.target,
            scoring=planner.scoring(self.flipped),
            unkeyed={"folder": str(planner.experiment.folder)},
            overlap=overlap,
        )
