"""Plans an outside system: one whose translations come from files or from a command."""

from pathlib import Path

from nmt.errors import UserError, listing
from nmt.plan.aids import glossary_for
from nmt.plan.arguments.base import EvaluationText
from nmt.plan.arguments.evaluation import Outcome
from nmt.plan.arguments.outside import Call, Collect
from nmt.plan.blueprint import Blueprint
from nmt.plan.keys import key_of
from nmt.plan.plan import Run
from nmt.plan.scores import plan_score
from nmt.settings.flattening import flatten


class OutsideEvaluation:
    def __init__(self, system: str, blueprint: Blueprint) -> None:
        self._name, self._blueprint = system, blueprint
        self._system, self._planning = blueprint.system, blueprint.planning
        self.sets: dict[str, EvaluationText] = {}
        """The sets that are translated, by their published names. `plan` fills this in."""

    def plan(self) -> tuple[Run, Outcome]:
        """Add the jobs. Return the MLflow run, and the results that are to be published."""
        blueprint, experiment = self._blueprint, self._planning.experiment
        translations, scores, known = {}, {}, set[str]()
        for direction, data in blueprint.data.items():
            for name in data.evaluation_sets:
                label, text = (
                    experiment.label(name, direction),
                    blueprint.evaluation_set(name, direction),
                )
                known |= {name, label}
                has_source = data.has_references(name) or direction == text.stored
                if not (has_source and (found := self._translation(name, label, text))):
                    continue
                self.sets[label], translations[label] = text, found
                if data.has_references(name):
                    job, scoring = f"{self._name}.{label}", self._system.metrics
                    terms = glossary_for(blueprint, text)
                    scores[label] = plan_score(self._planning, job, found, text, scoring, terms)
        if unknown := set(self._system.translations or ()) - known:
            raise UserError(
                f"{self._name}: `translations` names {min(unknown)!r}, but the sets are "
                f"{listing(sorted(known))}. Use one of those names."
            )
        if not scores:
            raise UserError(
                f"{self._name} translates no set that has references, so it cannot be scored. "
                "Check the names and the paths in `translations`."
            )
        outcome = Outcome(
            system=self._name, seed=blueprint.seed, translations=translations, scores=scores
        )
        return self._run(outcome), outcome

    def _translation(self, name: str, label: str, text: EvaluationText) -> Path | None:
        """Add the job that collects or makes a set's translation. None if the set has no file."""
        planning, job = self._planning, f"{self._name}.{label}"
        folder = planning.experiment.folder
        if self._system.command:
            command = text.direction.fill(self._system.command)
            call = Call(command=command, test_set=text, folder=folder)
            return planning.jobs.add(job, call, extra_key=planning.files_named_by(command))
        files = self._system.translations or {}
        if not (written := files.get(label) or files.get(name)):
            return None
        path = folder / Path(text.direction.fill(written)).expanduser()
        directions = [d for d, data in self._blueprint.data.items() if name in data.evaluation_sets]
        serves_all = label not in files and len(directions) > 1
        if serves_all and len({d.fill(written) for d in directions}) < len(directions):
            raise UserError(
                f"{self._name}: `translations.{name}` gives one file for several directions of the "
                f"set. Use {{source}} and {{target}} in its path, or give one direction's "
                f"file under the name `{label}`."
            )
        if not path.is_file():
            remedy = (
                f" To give files for only some directions, name each like `{label}`." * serves_all
            )
            raise UserError(f"{self._name}: `translations`: there is no file {path}.{remedy}")
        return planning.jobs.add(job, Collect(file=planning.file(path), test_set=text))

    def _run(self, outcome: Outcome) -> Run:
        """Describe the MLflow run.

        An outside system has no `subwords`, `train` or `select` job, so the job of its first
        translation stands in for all three.
        """
        blueprint, results = self._blueprint, [*outcome.translations.values()]
        params = flatten(self._system) | {"system": self._name, "seed": outcome.seed}
        return Run(
            key=key_of([results, params]),
            name=blueprint.name,
            system=self._name,
            seed=outcome.seed,
            params=params,
            config=self._planning.experiment.standalone(self._name, outcome.seed),
            checksums={k: v for d in blueprint.data.values() for k, v in d.checksums.items()},
            subwords=results[0].name,
            train=results[0].name,
            select=results[0].name,
            scores={label: score.name for label, score in outcome.scores.items()},
        )
