"""Plans a model that the experiment trains: its `train`, `average` and `select` jobs."""

from functools import cached_property
from pathlib import Path
from typing import Any

from nmt.direction import Direction
from nmt.errors import UserError, listing
from nmt.plan.arguments.base import EvaluationText, ModelChoice
from nmt.plan.arguments.training import (
    Average,
    Joining,
    Member,
    Select,
    StartingModel,
    Train,
    TrainingCorpus,
)
from nmt.plan.blueprint import GREEDY, Blueprint, ExpectedVocabulary, PlannedModel
from nmt.plan.keys import by_key, key_of
from nmt.plan.mixing import training_corpora
from nmt.plan.preprocessing import Preprocessing
from nmt.plan.store import MODEL, Store
from nmt.plan.vocabularies import with_same_vocabulary
from nmt.settings.data import DEV
from nmt.settings.decoding import Decoding, Scoring
from nmt.settings.experiment import REVERSE
from nmt.settings.languages import Languages
from nmt.settings.model import Model
from nmt.settings.plugins import source_of
from nmt.settings.training import LIMITS


class TrainedModel(PlannedModel):
    def __init__(self, blueprint: Blueprint, has_numerics_in_key: bool = False) -> None:
        """With `has_numerics_in_key`, the training's key includes the settings that affect only
        rounding, such as `training.precision`."""
        self.blueprint, self.has_numerics_in_key = blueprint, has_numerics_in_key
        self._system, self._jobs = blueprint.system, blueprint.jobs
        self.preprocessing = Preprocessing(blueprint)
        self.languages = Languages.of(blueprint.directions)
        self.is_multilingual = self.preprocessing.is_multilingual
        origin = self.preprocessing.origin
        known = {d.target for d in blueprint.trained} | set(
            origin.languages.target if origin else ()
        )
        if untaught := set(self.languages.target) - known:
            raise UserError(
                f"{blueprint.name}: no training corpus has {min(untaught)} as its target, so the "
                "model could not learn to write it. Check the paths in `data.train`, or remove "
                "that language from `languages.target`."
            )
        if not self.dev:
            directions = listing(map(str, blueprint.trained))
            raise UserError(
                f"{blueprint.name}: `data.dev` has no files for {directions}, but a model needs a "
                "dev set. Add one, or remove that direction from `languages`."
            )

    @cached_property
    def dev(self) -> list[EvaluationText]:
        return self.blueprint.evaluation_sets(DEV)

    def selected(self) -> Path:
        return self._selected

    def selected_for_opposite(self) -> Path:
        """Like `selected`, for the reverse direction of a bilingual model that learnt both."""
        dev, scoring = [self.dev[0].opposite()], self._system.metrics.for_another_language()
        return self._select(self.blueprint.name + REVERSE, dev, self._system.decoding, scoring)

    def selected_as_helper(self, decoding: Decoding = GREEDY) -> Path:
        return self._select(
            self.blueprint.name, self.dev, decoding, self._system.validation_metrics
        )

    def has_learnt(self, direction: Direction) -> bool:
        origin = self.preprocessing.origin
        return direction in self.blueprint.trained or bool(origin and origin.has_learnt(direction))

    def vocabulary(self) -> ExpectedVocabulary:
        system, origin, directions = (
            self._system,
            self.preprocessing.origin,
            self.blueprint.directions,
        )
        if origin and not self.preprocessing.new_languages:
            return origin.vocabulary()
        text, backwards = self.preprocessing.text, system.model.reverse_target
        method, size = system.subwords.method_for(system.tokenization), system.subwords.size
        # The job's key is shown to tell apart vocabularies that differ only in other settings.
        words = f"{method} of size {size or 'auto'} from {', '.join(system.data.train)}"
        words += f" (job {text.name[:6]}){', reversed' * backwards}"
        return ExpectedVocabulary((text, directions, backwards), words, is_planned=True)

    @cached_property
    def candidates(self) -> Path:
        """The result of `average`: the candidate checkpoints, each in a folder named after it."""
        given = Average(trained=self.training, averaging=self._system.averaging)
        return self._jobs.add(self.blueprint.name, given)

    @cached_property
    def monitored(self) -> dict[str, EvaluationText]:
        """The sets in `validation.monitor`, by the names of their curves."""
        return {
            self.blueprint.label(name, text.direction): text
            for name in self._system.validation.monitor
            for text in self.blueprint.evaluation_sets(name)
        }

    @cached_property
    def training(self) -> Path:
        """The result of the `train` job."""
        planning, extra_key = self.blueprint.planning, self._extra_key_parts()
        given = _with_lineage(arguments := self._arguments(), extra_key)
        if given.monitored:
            old = _with_lineage(arguments.model_copy(update={"keyed_by_names": True}), extra_key)
            lineage = Store(planning.experiment.output).training_state(old.lineage, "")
            given = old if lineage.exists() or planning.has_begun(old, extra_key) else given
        # A helper model may be the same job as a configured system. `claim` then makes the job use
        # that system's device and precision.
        return self._jobs.add(
            self.blueprint.name, given, extra_key=extra_key, claim=not self.blueprint.helps
        )

    @cached_property
    def starting_model(self) -> ModelChoice:
        """The checkpoint that `start` names, from which this model is initialised."""
        origin, which = (
            self.blueprint.model(str(self._system.start.model)),
            self._system.start.which,
        )
        if not isinstance(origin, TrainedModel) or which == "selected":
            return ModelChoice(result=origin.selected())
        if which == "last":
            return ModelChoice(result=origin.training, name=".")
        return ModelChoice(result=origin.candidates, name=which)

    @cached_property
    def _selected(self) -> Path:
        return self._select(
            self.blueprint.name, self.dev, self._system.decoding, self._system.metrics
        )

    def _select(
        self, name: str, dev: list[EvaluationText], decoding: Decoding, scoring: Scoring
    ) -> Path:
        directions, training = self.blueprint.directions, self._system.training
        given = Select(
            candidates=self.candidates,
            dev=dev,
            trained=directions[0] if len(directions) == 1 else None,
            decoding=decoding,
            scoring=scoring.without_programs(),
            metric=self._system.validation.metric,
            device=training.device,
            precision=training.precision,
        )
        return self._jobs.add(name, given)

    @cached_property
    def corpora(self) -> list[TrainingCorpus]:
        """The parallel corpora that the model trains on, including synthetic ones."""
        blueprint, system, origin = self.blueprint, self._system, self.preprocessing.origin
        old = (
            origin.preprocessing
            if system.start.old_data and isinstance(origin, TrainedModel)
            else None
        )
        for direction in set(blueprint.directions) - set(blueprint.trained):
            if old and old.filtered_corpora(direction):
                raise UserError(
                    f"{blueprint.name}: `start.old_data` mixes in old pairs in proportion to the "
                    f"new ones, but {direction} has no new pairs. List that direction's old "
                    "corpora in `data.train` instead."
                )
        return [
            corpus
            for direction in blueprint.trained
            for corpus in training_corpora(blueprint, self.preprocessing, direction, old)
        ]

    def _arguments(self) -> Train:
        blueprint, system, origin = self.blueprint, self._system, self.preprocessing.origin
        combination = system.combination
        return Train(
            corpora=self.corpora,
            dev=self.dev,
            text=self.preprocessing.text,
            multilingual=system.multilingual if len(blueprint.directions) > 1 else None,
            augmentation=system.augmentation,
            for_memory=bool(system.memory) or None,
            model=Model(dropout=system.model.dropout) if origin else system.model,
            start=self._start(),
            lora=system.lora if self.preprocessing.uses_transformers else None,
            members=self._members(),
            combination=Joining(method=combination.method, width=combination.width)
            if combination
            else None,
            methods=system.methods,
            monolingual=self._monolingual(),
            teachers=self._teachers(),
            monitored=self.monitored,
            training=system.training,
            validation=system.validation,
            checkpoints=system.checkpoints,
            scoring=system.validation_metrics,
            seed=blueprint.seed,
            auto_rules=blueprint.planning.auto_rules,
            import_from=[folder for _, folder in self._plugins],
        )

    @cached_property
    def _plugins(self) -> list[tuple[Path, Path]]:
        folder = self.blueprint.planning.experiment.folder
        return [source_of(name, folder) for name in self._system.methods.plugins or ()]

    def _extra_key_parts(self) -> list[Any] | None:
        """What goes into the training's key besides its arguments, such as the plugins' code."""
        code = [self.blueprint.planning.digest(file) for file, _ in self._plugins]
        names = list(self._system.methods.plugins or ())
        # The order of the plugins belongs in the key. The order of the digests shows it, unless two
        # plugins are in the same module. Only then are the names added.
        order = [names] if len(set(code)) < len(code) and names != sorted(names) else []
        numerics = [self._system.training.numerics] if self.has_numerics_in_key else []
        return [*code, *order, *numerics] or None

    def _start(self) -> StartingModel | None:
        if not (start := self._system.start):
            return None
        origin = self.preprocessing.origin
        if start.data_position and isinstance(origin, TrainedModel):
            ours, theirs = self._data_order(), origin._data_order()
            if differing := [name for name in ours if ours[name] != theirs[name]]:
                raise UserError(
                    f"{self.blueprint.name}: `start.data_position` continues in the data from "
                    f"where {origin.blueprint.name} stopped, so the two need the same "
                    f"{differing[0]}. Make them agree, or remove `start.data_position`."
                )
        return StartingModel(
            folder=self.starting_model.folder,
            optimizer=start.optimizer,
            data_position=start.data_position,
            frozen=sorted(set(start.frozen)),
        )

    def _data_order(self) -> dict[str, str]:
        """A hash of each thing that always affects the order of the training data.

        The dictionary's keys name those things in error messages. Other settings may change the
        batches too, so the `train` job makes an exact check when it starts.
        """
        blueprint, system = self.blueprint, self._system
        causes = {
            "training data": [by_key([*d.parallel.values()]) for d in blueprint.data.values()],
            "seed": blueprint.seed,
            "`training.batch_tokens`": system.training.batch_tokens,
            "`backtranslation`": system.backtranslation,
            "`start.old_data`": system.start.old_data,
        }
        return {name: key_of(value) for name, value in causes.items()}

    def _members(self) -> list[Member] | None:
        if not (combination := self._system.combination):
            return None
        models = with_same_vocabulary(self.blueprint, "combination", combination.members)
        return [
            Member(folder=model.selected() / MODEL, frozen=name in combination.frozen)
            for model, name in zip(models, combination.members, strict=True)
        ]

    def _teachers(self) -> list[Path]:
        if not (method := self._system.methods.distillation_at("word")):
            return []
        teachers = with_same_vocabulary(self.blueprint, "distillation", method.teachers, own=self)
        return [teacher.selected() / MODEL for teacher in teachers]

    def _monolingual(self) -> dict[str, list[Path]]:
        """The binarized monolingual text that methods read in training, keyed by `method.side`."""
        methods, found = self._system.methods, {}
        direction = self.blueprint.directions[0]  # these methods are for bilingual models
        for method, names in methods.monolingual().items():
            for side in getattr(getattr(methods, method), "sides", ("source", "target")):
                if method != "distillation" and (
                    texts := self.blueprint.data[direction].monolingual(names, side)
                ):
                    shards = [self.preprocessing.binarize_whole(text, direction) for text in texts]
                    found[f"{method}.{side}"] = shards
        return found


def _with_lineage(given: Train, extra_key: list[Any] | None) -> Train:
    """Set `lineage`: the key that the training would have without its limits, such as `epochs`.

    Trainings of one lineage can resume from each other's checkpoints.
    """
    training = given.training.model_copy(update=dict.fromkeys(LIMITS))
    unlimited = given.model_copy(update={"training": training})
    return given.model_copy(update={"lineage": key_of([Train.version, unlimited, extra_key])})
