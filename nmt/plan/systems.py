"""The jobs that make one system's model, and those of the models that it builds on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from nmt.corpus.files import InputFile
from nmt.errors import UserError
from nmt.plan.jobs import STAGE_VERSIONS, Job, Jobs, Within, key_of
from nmt.plan.preparation import Preparation
from nmt.plan.synthetic import backtranslate, distill
from nmt.settings import public
from nmt.settings.data import DEV, Languages
from nmt.settings.decoding import Decoding, Scoring
from nmt.settings.experiment import REVERSE, Experiment, System, SystemSeed
from nmt.settings.model import Model
from nmt.settings.plugins import source_of
from nmt.settings.training import LIMITS
from nmt.text.pipeline import TextPipeline

# A helper is selected greedily, so that `decoding` retrains nothing.
GREEDY = Decoding(method="greedy")
_MODEL_FILES = ("model.json", "model.safetensors", "text.json", "subwords*.model")


@dataclass(frozen=True)
class SystemPlanner:
    jobs: Jobs
    experiment: Experiment
    digest: Callable[[Path], str]
    system: System
    name: str
    seed: int
    helpers: int | None = None
    """For a helper model of back-translation, the helpers that come before it."""

    @property
    def reverse(self) -> bool:
        """Whether it translates from the data's target side into its source side."""
        return self.experiment.is_reverse(self.system)

    @property
    def device(self) -> dict[str, Any]:
        return {"device": self.system.training.device}

    @cached_property
    def data(self) -> Preparation:
        system, inherited, judges = self.system, None, None
        if origin := system.start.model or next(iter(system.combination.members), None):
            inherited = self.jobs.add(
                "inherit",
                self.name,
                model=self.model_named(origin),
                languages=system.languages,
                reverse=self.reverse,
                placeholders=system.tokenization.placeholders,
            )
        if system.cleaning.dual_cross_entropy and not system.ensemble:
            judges = self._judge("forward"), self._judge("backward")
        return Preparation(
            self.jobs, system, self.experiment.languages, self.digest, inherited, judges
        )

    def model(self, decoding: Decoding | None = None, flipped: bool = False) -> Job:
        """The job whose result holds its model folder, or that of its other direction."""
        system, decoding = self.system, decoding or self.system.decoding
        if system.ensemble:
            members = self.alike("ensemble", system.ensemble.members)
            return self.jobs.add(
                "ensemble",
                self.name,
                members=members,
                weights=system.ensemble.weights,
                decoding=decoding,
            )
        return self.jobs.add(
            "select",
            self.name + REVERSE * flipped,
            unkeyed=self.device,
            candidates=self.candidates(),
            dev=self.data.evaluation_sets[DEV],
            reverse=self.reverse != flipped,
            flipped=flipped,
            decoding=decoding,
            scoring=self.scoring(flipped).model_copy(update={"commands": None}),
            metric=system.validation.metric,
        )

    def scoring(self, flipped: bool) -> Scoring:
        return self.system.metrics.for_another_language() if flipped else self.system.metrics

    def as_helper(self) -> Job:
        if self.system.ensemble:
            return self.model(GREEDY)
        plain = self.system.model_copy(update={"scoring": self.system.validation_metrics})
        return replace(self, system=plain).model(GREEDY)

    def other(self, name: str) -> "SystemPlanner | None":
        """The planner of the system that a setting names, or None for a model folder."""
        found = self.experiment.resolve(name)
        if not isinstance(found, SystemSeed):
            return None
        seed = self.seed if found.seed is None else found.seed
        system = self.experiment.systems[found.system]
        return replace(
            self, system=system, name=f"{found.system}.seed{seed}", seed=seed, helpers=None
        )

    def model_named(self, name: str, languages: Languages | None = None) -> Job:
        """A public model is made to translate between `languages`, or else this system's."""
        if other := self.other(name):
            return other.model()
        found = self.experiment.resolve(name)
        hub, folder = (found, Path()) if isinstance(found, str) else (None, Path(str(found)))
        is_public = bool(hub) or public.is_marian(folder)
        patterns = (*public.FILES, *public.WEIGHTS) if is_public else _MODEL_FILES
        paths = (
            []
            if hub
            else [p for f in patterns for p in (*folder.glob(f), *folder.glob(f"member*/{f}"))]
        )
        return self.jobs.add(
            "adopt",
            self.name,
            unkeyed={"folder": str(folder)},
            files={
                str(p.relative_to(folder)): InputFile(path=p, origin=str(p), sha256=self.digest(p))
                for p in paths
            },
            hub=hub,
            languages=(languages or self.system.languages) if is_public else None,
        )

    def starting_model(self) -> Within:
        start = self.system.start
        other = self.other(str(start.model))
        if not other or start.which == "selected":
            return Within(self.model_named(str(start.model)), "model")
        return (
            Within(other.train(), ".")
            if start.which == "last"
            else Within(other.candidates(), start.which)
        )

    @cached_property
    def _train(self) -> Job:
        system = self.system
        arguments: dict[str, Any] = {
            "corpora": self._corpora(),
            "dev": self.data.evaluation_sets[DEV],
            "text": self.data.text,
            "reverse": self.reverse,
            "augmentation": system.augmentation,
            "model": system.model,
            "training": system.training,
            "validation": system.validation,
            "checkpoints": system.checkpoints,
            "scoring": system.validation_metrics,
            "seed": self.seed,
            "monitored": {
                name: self.data.evaluation_sets[name] for name in system.validation.monitor
            },
            **self._origin(),
            **self._methods(),
        }
        unlimited = {"training": system.training.model_copy(update=dict.fromkeys(LIMITS))}
        plugins = [source_of(name, self.experiment.folder) for name in system.methods.plugins or ()]
        code = [self.digest(file) for file, _ in plugins] or None
        unkeyed = {
            "lineage": key_of([STAGE_VERSIONS["train"], arguments | unlimited, code]),
            "import_from": [str(folder) for _, folder in plugins],
        }
        return self.jobs.add("train", self.name, unkeyed=unkeyed, follows=code, **arguments)

    def train(self) -> Job:
        return self._train

    def candidates(self) -> Job:
        return self.jobs.add(
            "average", self.name, trained=self.train(), averaging=self.system.averaging
        )

    def _corpora(self) -> list[dict[str, Any]]:
        system, method = self.system, self.system.backtranslation
        teaching = system.methods.distillation
        distilled = teaching if teaching and teaching.level == "sequence" else None
        repeat = (method.upsample if method.monolingual else 1) * (
            not distilled or distilled.keep_real
        )
        ratios = sum(corpus.ratio or 0 for corpus in system.data.train.values())
        corpora: list[dict[str, Any]] = [
            {
                "binarized": self.data.binarized(name),
                "weight": corpus.weight,
                "repeat": repeat,
                "share": corpus.ratio and repeat * corpus.ratio / ratios,
            }
            for name, corpus in system.data.train.items()
        ]
        corpora.sort(key=key_of)
        if method.monolingual:
            corpora.append(
                {"binarized": [backtranslate(self)], "synthetic": True, "tagged": method.tag}
            )
        if distilled:
            corpora.append({"binarized": [distill(self, distilled)], "synthetic": True})
        if system.start.old_data and (other := self.other(str(system.start.model))):
            old = [self.data.borrow(name, corpus) for name, corpus in other.data.parallel.items()]
            corpora.append(
                {
                    "binarized": sorted(old, key=key_of),
                    "synthetic": True,
                    "share": system.start.old_data,
                }
            )
        return corpora

    def _methods(self) -> dict[str, Any]:
        methods, data, monolingual = self.system.methods, self.data, {}
        for method, names in methods.monolingual().items():
            for side in getattr(getattr(methods, method), "sides", ("source", "target")):
                if method != "distillation" and (texts := data.monolingual(names, side)):
                    monolingual[f"{method}.{side}"] = [data.binarize_raw(t.name, t) for t in texts]
        teachers = []
        if methods.distillation and methods.distillation.level == "word":
            found = self.alike("distillation", methods.distillation.teachers, with_own=True)
            teachers = [Within(job, "model") for job in found]
        return {"methods": methods, "monolingual": monolingual, "teachers": teachers}

    def _origin(self) -> dict[str, Any]:
        """The arguments of a training that does not start from fresh weights."""
        start, combination = self.system.start, self.system.combination
        inherited: dict[str, Any] = {"model": Model(dropout=self.system.model.dropout)}
        if combination:
            members = zip(
                self.alike("combination", combination.members), combination.members, strict=True
            )
            return inherited | {
                "members": [
                    {"folder": Within(job, "model"), "frozen": n in combination.frozen}
                    for job, n in members
                ],
                "combination": {"method": combination.method, "width": combination.width},
            }
        if not start:
            return {}
        other = self.other(str(start.model))
        if start.data_position and other and self._data_order() != other._data_order():
            raise UserError(
                f"{self.name}: `start.data_position` needs the same training data and "
                f"`batch_tokens` as {other.name}."
            )
        taken = {
            "optimizer": start.optimizer,
            "data_position": start.data_position,
            "frozen": sorted(set(start.frozen)),
        }
        return inherited | {"start": {"folder": self.starting_model(), **taken}}

    def _data_order(self) -> str:
        system = self.system
        extra = system.backtranslation, system.start.old_data
        return key_of([self.data.parallel, self.seed, system.training.batch_tokens, *extra])

    def _judge(self, direction: str) -> Job:
        """A model of the data's own direction, or of the other, that has not been filtered so."""
        languages = (
            self.experiment.languages
            if direction == "forward"
            else self.experiment.languages.swapped()
        )
        if name := getattr(self.system.cleaning.dual_cross_entropy, direction):
            other = self.other(name)
            return other.as_helper() if other else self.model_named(name, languages)
        plain = self.system.plain(languages)
        return replace(self, system=plain, name=f"{self.name}.{direction}").as_helper()

    def alike(self, section: str, names: list[str], with_own: bool = False) -> list[Job]:
        """These models, which must have one target vocabulary. That is known before any trains."""
        found = {"this system": self._own_vocabulary()} if with_own else {}
        found |= {repr(name): self._vocabulary(name) for name in names}
        (first, (ours, described)), *others = found.items()
        for name, (theirs, otherwise) in others:
            if ours != theirs:
                raise UserError(
                    f"{self.name}: `{section}` needs one target vocabulary, but {first} has "
                    f"{described}, and {name} has {otherwise}. Give both the same training data, "
                    "`cleaning`, `tokenization`, `subwords` and `reverse_target`."
                )
        return [*map(self.model_named, names)]

    def _vocabulary(self, name: str) -> tuple[object, str]:
        """What tells a model's target vocabulary from others, and that in words."""
        if not (other := self.other(name)):
            if (adopted := self.model_named(name)).arguments["languages"]:
                return adopted.key, "a public model's"
            folder = Path(adopted.arguments["folder"])
            target = TextPipeline.load(next(folder.glob("member1"), folder)).target
            return (target.vocabulary.summary(), target.right_to_left), target.vocabulary.summary()
        return other._own_vocabulary()

    def _own_vocabulary(self) -> tuple[object, str]:
        system = self.system
        if origins := [
            m for s, m in system.models_named() if s in ("start", "ensemble", "combination")
        ]:
            return self._vocabulary(origins[0])
        size, backwards = system.subwords.size or "auto", system.model.reverse_target
        words = (
            f"{system.subwords.method_for(system.tokenization)} of size {size} from "
            f"{', '.join(system.data.train)}"
        )
        return (self.data.text.key, self.reverse, backwards), words + ", reversed" * backwards
