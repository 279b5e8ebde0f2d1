"""Plans the jobs that translate the dev and test sets with one model, and score them."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from nmt.direction import Direction
from nmt.plan.aids import glossary_for, memory_for
from nmt.plan.arguments.base import Bitext, EvaluationText, ModelChoice
from nmt.plan.arguments.evaluation import Outcome, Overlap, Translate
from nmt.plan.arguments.training import Export
from nmt.plan.keys import by_key, key_of
from nmt.plan.models.catalogue import OwnModel
from nmt.plan.models.trained import TrainedModel
from nmt.plan.plan import Run
from nmt.plan.receipts import Receipt
from nmt.plan.scores import plan_score
from nmt.plan.store import CALIBRATIONS, MODEL
from nmt.settings.data import DEV
from nmt.settings.experiment import REVERSE
from nmt.settings.flattening import flatten


class _Set(NamedTuple):
    name: str
    """The set's name in the configuration, without a direction."""
    text: EvaluationText
    has_references: bool


class Evaluation:
    """Plans the translation and scoring of one model's dev and test sets."""

    def __init__(self, system: str, model: OwnModel) -> None:
        self._model, self._blueprint = model, model.blueprint
        self._system, self._jobs = model.blueprint.system, model.blueprint.jobs
        self._experiment = model.blueprint.planning.experiment
        self._configured = self._published = system
        self._direction = model.blueprint.directions[0]
        self._name, self._scoring = model.blueprint.name, self._system.metrics
        self.sets: dict[str, EvaluationText] = {}
        """The sets that are translated, by their published names. `plan` fills this in."""

    def plan(self) -> tuple[Run, Outcome]:
        """Add the jobs. Return the MLflow run, and the results that are to be published."""
        translations, scores = {}, {}
        others: dict[str, dict[str, Path]] = {}
        sets = {
            self._experiment.label(found.name, found.text.direction): found
            for found in self._sets()
            if found.has_references
            or found.text.direction == found.text.stored  # a reversed set needs references
        }
        for label, found in sets.items():
            translations[label] = self._translation(found)
            if not found.has_references:
                continue
            scores[label] = self._score(found, translations[label])
            for checkpoint, model in self._other_checkpoints(found):
                output = self._translate(found, model, checkpoint)
                others.setdefault(checkpoint, {})[label] = self._score(found, output, checkpoint)

        blueprint = self._blueprint
        untrained = [d for d in blueprint.directions if not self._model.has_learnt(d)]
        outcome = Outcome(
            system=self._published,
            seed=blueprint.seed,
            direction=self._direction if self._system.is_separate else None,
            selection=self._selected,
            dev=next((label for label, found in sets.items() if found.name == DEV), DEV),
            translations=translations,
            scores=scores,
            other_scores=others,
            zero_shot=[label for label, s in sets.items() if s.text.direction in untrained],
            validations=self._validations(),
            export=self._export,
        )
        self.sets = {label: found.text for label, found in sets.items()}
        return self._run(outcome), outcome

    def _run(self, outcome: Outcome) -> Run:
        model, seed = self._model, outcome.seed
        params = flatten(self._system) | {"system": outcome.system, "seed": seed}
        if outcome.direction:
            params["direction"] = str(outcome.direction)
        text = training = self._selected
        monitored = {}
        if isinstance(model, TrainedModel):
            text, training = model.preprocessing.text, model.training
            monitored = {name: key_of(found) for name, found in model.monitored.items()}
            if model.has_numerics_in_key:
                numerics = self._system.training.numerics.items()
                params |= {f"training.{k}": "auto" if v is None else v for k, v in numerics}
        others = {
            f"{label}/{checkpoint}": score
            for checkpoint, sets in outcome.other_scores.items()
            for label, score in sets.items()
        }
        identifying = {name: v for name, v in params.items() if not name.startswith("export.")}
        return Run(
            key=key_of([self._selected, identifying]),
            name=self._name,
            system=outcome.system,
            seed=seed,
            params=params,
            config=self._experiment.standalone(self._configured, seed),
            checksums={k: v for d in self._blueprint.data.values() for k, v in d.checksums.items()},
            subwords=text.name,
            train=training.name,
            select=self._selected.name,
            scores={label: score.name for label, score in (outcome.scores | others).items()},
            monitored=monitored,
        )

    @cached_property
    def _selected(self) -> Path:
        return self._model.selected()

    @cached_property
    def _export(self) -> Path | None:
        if not (weights := self._system.export.ctranslate2):
            return None
        model, wanted = self._model, self._system.export.shortlist
        corpora = model.corpora if wanted and isinstance(model, TrainedModel) else []
        given = Export(selection=self._selected, weights=weights, shortlist=corpora)
        return self._jobs.add(self._name, given)

    def _validations(self) -> Path | None:
        model = self._model
        return model.training / "validations" if isinstance(model, TrainedModel) else None

    def _sets(self) -> Iterator[_Set]:
        """The model's own sets, and the dev set of the system that it starts from.

        That system's dev set shows how much fine-tuning has made the model forget.
        """
        blueprint, start = self._blueprint, self._system.start.model
        origin = blueprint.model(start) if start else None
        for direction, data in blueprint.data.items():
            for name in data.evaluation_sets:
                yield _Set(
                    name, blueprint.evaluation_set(name, direction), data.has_references(name)
                )
            for old in origin.dev if isinstance(origin, TrainedModel) else ():
                if old.stored == data.stored and old.folder not in data.evaluation_sets.values():
                    yield _Set(
                        f"{start}.{DEV}", old.model_copy(update={"direction": direction}), True
                    )

    def _translation(self, found: _Set) -> Path:
        if found.name == DEV and self._selection_serves_dev:
            return self._selected
        return self._translate(found, self._model.choice(self._selected, found.text.direction))

    @cached_property
    def _selection_serves_dev(self) -> bool:
        """Whether the dev translation that `select` made can be published as it is.

        If not, a `translate` job translates the dev set again. That is needed with a glossary or a
        memory, which `select` does not use. It is also needed for a `select` result from the first
        release, which lacks corrections and a confidence calibration. Such a result is still kept,
        because replacing it would retrain every model that is built on it.
        """
        if len(self._blueprint.directions) > 1 or not isinstance(self._model, TrainedModel):
            return False
        result = self._experiment.output / self._selected
        receipt = Receipt.read(result)
        files = [*map(Path, receipt.sizes or ()), *result.glob(f"{MODEL}/*")] if receipt else []
        is_old = receipt and not any(file.match(CALIBRATIONS) for file in files)
        return not (is_old or self._system.glossary or self._system.memory)

    def _other_checkpoints(self, found: _Set) -> Iterator[tuple[str, ModelChoice]]:
        """Yield the name and model of everything that is scored besides the selected checkpoint.

        These are the model that training started from, the CTranslate2 export, and with
        `checkpoints.score_on_test` every candidate checkpoint.
        """
        model, system, direction = self._model, self._system, found.text.direction
        if (
            isinstance(model, TrainedModel)
            and system.start
            and (origin := model.preprocessing.origin)
        ):
            can_translate = origin.languages.cover(direction) or not model.is_multilingual
            if can_translate:
                chosen = origin.choice(model.starting_model.result, direction)
                yield "start", chosen.model_copy(update={"name": model.starting_model.name})
        yield from self._exported(direction)
        if isinstance(model, TrainedModel) and system.checkpoints.score_on_test:
            chosen = model.choice(model.candidates, direction)
            # `select` has already scored the candidate checkpoints on the dev set.
            for name in system.candidates if found.name != DEV else ():
                yield name, chosen.model_copy(update={"name": name})

    def _exported(self, direction: Direction) -> Iterator[tuple[str, ModelChoice]]:
        if self._export:
            yield "ctranslate2", self._model.choice(self._export, direction)

    def _translate(self, found: _Set, model: ModelChoice, checkpoint: str = "") -> Path:
        training = self._system.training
        given = Translate(
            model=model,
            test_set=found.text,
            decoding=self._system.decoding,
            glossary=glossary_for(self._blueprint, found.text),
            memory=memory_for(self._blueprint, found.text),
            calibrates=found.name == DEV and found.has_references and not checkpoint,
            device=training.device,
            precision=training.precision,
        )
        return self._jobs.add(self._job_name(found, checkpoint), given)

    def _score(self, found: _Set, translation: Path, checkpoint: str = "") -> Path:
        may_overlap = found.name not in self._system.data.excluded and self._system.trains
        overlap = None
        if may_overlap and not checkpoint:
            test_set = Bitext(folder=found.text.folder, stored=found.text.stored)
            name = self._experiment.label(found.name, found.text.stored)
            overlap = self._jobs.add(name, Overlap(test_set=test_set, corpora=self._training_text))
        planning, name = self._blueprint.planning, self._job_name(found, checkpoint)
        glossary = glossary_for(self._blueprint, found.text)
        return plan_score(planning, name, translation, found.text, self._scoring, glossary, overlap)

    @cached_property
    def _training_text(self) -> list[Bitext]:
        """The system's cleaned parallel and monolingual text, but not a starting model's."""
        blueprint, system, found = self._blueprint, self._system, []
        named = [name for names in system.methods.monolingual().values() for name in names]
        for direction in blueprint.trained:
            texts = [
                *blueprint.data[direction].parallel.values(),
                *blueprint.monolingual(system.backtranslation.monolingual, direction, "target"),
                *blueprint.monolingual(named, direction, "source"),
                *blueprint.monolingual(named, direction, "target"),
            ]
            found += [blueprint.bitext(text, direction) for text in by_key(texts)]
        return found

    def _job_name(self, found: _Set, checkpoint: str) -> str:
        name = self._blueprint.label(found.name, found.text.direction)
        return ".".join(filter(None, [self._name, checkpoint, name]))


class OppositeEvaluation(Evaluation):
    """Evaluates the reverse direction of a model that learnt both, as `<system>.reverse`."""

    def __init__(self, system: str, model: TrainedModel) -> None:
        super().__init__(system, model)
        self._direction = self._direction.opposite
        self._published, self._name = system + REVERSE, self._name + REVERSE
        self._scoring, self._selected = (
            self._scoring.for_another_language(),
            model.selected_for_opposite(),
        )

    def _validations(self) -> None:
        return None

    def _sets(self) -> Iterator[_Set]:
        return (found._replace(text=found.text.opposite()) for found in super()._sets())

    def _other_checkpoints(self, found: _Set) -> Iterator[tuple[str, ModelChoice]]:
        return self._exported(found.text.direction)
