"""A system is every setting that makes one model; an experiment is several systems."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, field_validator

from nmt.direction import Direction
from nmt.settings.augmentation import Augmentation
from nmt.settings.backtranslation import Backtranslation
from nmt.settings.building import Combination, Ensembling, Lora, ModelName, Start
from nmt.settings.cleaning import Cleaning
from nmt.settings.corpora import File
from nmt.settings.data import Data
from nmt.settings.decoding import Decoding, Scoring
from nmt.settings.languages import Languages, Multilingual
from nmt.settings.methods import Methods
from nmt.settings.model import Model
from nmt.settings.public import hub_name
from nmt.settings.section import Auto, Name, OneOrMore, Section, Switched
from nmt.settings.shipping import Export
from nmt.settings.text import Subwords, Tokenization
from nmt.settings.training import Training
from nmt.settings.watching import Averaging, Checkpoints, Validation

Seed = Annotated[int, Field(ge=0, lt=2**32)]
_NOT_FOR_HELPERS = ("distillation", "reinforce", "online_backtranslation", "phases")
OF_TRAINING = (
    *("cleaning", "tokenization", "subwords", "augmentation", "model", "training"),
    *("validation", "checkpoints", "averaging", "backtranslation", "methods"),
)
"""The sections that a system has no use for if it trains nothing."""
OF_HUGGING_FACE = ("activation_checkpointing", "fsdp")
"""The settings of `training` that only Hugging Face models have."""
REVERSE = ".reverse"  # ends the name of a jointly trained system's other direction
TRACKING_SCHEMES = ("http", "https", "sqlite", "postgresql", "mysql", "mssql", "databricks")


class System(Section):
    """A system is one way to translate. It trains from scratch, unless it has `start`, `ensemble`,
    `combination`, `pretrained`, `translations` or `command`. These settings and the sections below
    stand at the top of the file for all systems, or under a system's name for that one."""

    languages: Languages
    multilingual: Switched[Multilingual] = Multilingual()
    data: Data
    cleaning: Cleaning = Cleaning()
    tokenization: Tokenization = Tokenization()
    subwords: Subwords = Subwords()
    augmentation: Augmentation = Augmentation()
    model: Model = Model()
    training: Training = Training()
    validation: Validation = Validation()
    checkpoints: Checkpoints = Checkpoints()
    averaging: Averaging = Averaging()
    decoding: Decoding = Decoding()
    scoring: Scoring = Scoring()
    backtranslation: Backtranslation = Backtranslation()
    methods: Methods = Methods()
    start: Start = Start()
    ensemble: Ensembling = Ensembling()
    combination: Combination = Combination()
    export: Export = Export()
    glossary: File | None = None
    """A table or TBX file of [terms](how-to/localisation.md#glossary) that translations must use,
    relative to the configuration file. It is applied to the dev and test sets, and retrains
    nothing."""
    memory: Annotated[bool | File, Field(union_mode="left_to_right")] | None = None
    """A [translation memory](how-to/localisation.md#translation-memory) for the dev and test sets:
    `true` for the training pairs, or a file in any format of corpora. The model learns to use
    matches."""
    lora: Switched[Lora] = None
    pretrained: ModelName | None = None
    """A model to use as it is: `hf:owner/name` on Hugging Face's hub, or a model's folder. See
    [Public models](how-to/fine-tune.md)."""
    prompt: str | None = None
    """The request to a language model or T5, in place of the usual one. `{text}` stands for the
    sentence, and `{source}` and `{target}` for the languages' names in English."""
    translations: dict[Name, File] | None = None
    """Someone else's output, as a file for each dev or test set, with a line for each source line.
    See [Outside systems](how-to/compare-systems.md#outside-systems)."""
    command: str | None = None
    """A program that reads source lines on its standard input, and writes a translation for each.
    `{source}` and `{target}` in it stand for the language codes."""

    @field_validator("prompt")
    @classmethod
    def _has_the_text(cls, prompt: str) -> str:
        if prompt.count("{text}") != 1:
            raise ValueError("must have `{text}` exactly once, where the sentence goes")
        return prompt

    @field_validator("command")
    @classmethod
    def _is_a_command(cls, command: str) -> str:
        if not (words := shlex.split(command)):
            raise ValueError("is empty. Name a program, or leave the setting out")
        if operators := {"|", "<", ">", "&&", ";"}.intersection(words):
            raise ValueError(
                f"has `{min(operators)}`, but runs without a shell. Put it in a script, or write "
                "sh -c '…'"
            )
        return command

    @property
    def is_outside(self) -> bool:
        """Whether its translations come from files or from a command, and it has no model."""
        return self.translations is not None or self.command is not None

    @property
    def trains(self) -> bool:
        return not (self.ensemble or self.pretrained or self.is_outside)

    @property
    def is_joint(self) -> bool:
        """Whether it is one model for several directions."""
        return len(self.languages.directions) > 1 and self.multilingual is not None

    @property
    def is_separate(self) -> bool:
        """Whether it is a model for each of several directions."""
        return len(self.languages.directions) > 1 and self.multilingual is None

    @property
    def origin(self) -> str | None:
        """The model whose vocabulary and text handling it has, if they are not its own."""
        members = self.ensemble.members + self.combination.members
        return self.start.model or self.pretrained or next(iter(members), None)

    @property
    def candidates(self) -> list[str]:
        """The checkpoints that compete on dev."""
        metrics = [*self.validation_metrics.metrics, "loss"]
        names = ["last", "best", "average_last", "average_best"]
        names += [f"best_{metric}" for metric in metrics if metric != self.validation.metric]
        names += [f"best_average_{metric}" for metric in metrics if self.validation.average_last]
        return [*names, "moving_average"] if self.methods.moving_average else names

    @property
    def metrics(self) -> Scoring:
        """`scoring`, with all that the other sections imply."""
        scoring = self.scoring.with_metric(self.validation.metric)
        segmented = scoring.rejoin is None and self.tokenization.method == "segmented"
        return scoring.model_copy(update={"rejoin": True}) if segmented else scoring

    @property
    def validation_metrics(self) -> Scoring:
        """The same for a training, so that a further metric retrains nothing."""
        usual = self.metrics.without_programs().model_copy(update={"metrics": Scoring().metrics})
        return usual.with_metric(self.validation.metric)

    def models_named(self) -> list[tuple[str, str]]:
        """The other models that this one needs, each after the section that names it."""
        method, judges = self.backtranslation, self.cleaning.dual_cross_entropy
        named: dict[str, Sequence[str | None]] = {
            "start": [self.start.model],
            "pretrained": [self.pretrained],
            "ensemble": self.ensemble.members,
            "combination": self.combination.members,
            "backtranslation": [method.system] if method.monolingual else [],
            "methods": self.methods.distillation.teachers if self.methods.distillation else [],
            "cleaning": [judges.forward, judges.backward] if judges else [],
        }
        used = (section for section in named if self.trains or section not in OF_TRAINING)
        return [(section, name) for section in used for name in named[section] if name]

    def written_out(self) -> dict[str, Any]:
        """Every setting, but for those that the models which it is built on decide."""
        decided = OF_TRAINING if not self.trains else ("model", "subwords") if self.origin else ()
        settings = self.model_dump(mode="json", exclude=set(decided))
        settings["multilingual"] = settings["multilingual"] or False
        if self.origin and self.trains:
            settings["model"] = {"dropout": self.model.dropout}
        masking = self.tokenization.model_dump(exclude={"method"}, exclude_none=True)
        if self.pretrained and masking:
            settings["tokenization"] = masking
        return settings

    def plain(self, directions: Sequence[Direction], keep_cleaning: bool = False) -> "System":
        """The settings of a helper model for these directions, such as one that back-translates.

        It has the same data, architecture and training, and is built on no other model.
        """
        languages = Languages.of(directions)
        unfiltered = self.cleaning.model_copy(update={"dual_cross_entropy": None})
        same = set(languages.target) <= set(self.languages.target)
        changes = {
            "languages": languages,
            "backtranslation": Backtranslation(),
            "start": Start(),
            "lora": None,
            "prompt": None,
            "training": self.training.model_copy(update=dict.fromkeys(OF_HUGGING_FACE)),
            "combination": Combination(),
            "glossary": None,
            "memory": None,
            "methods": self.methods.model_copy(update=dict.fromkeys(_NOT_FOR_HELPERS)),
            "validation": self.validation.model_copy(update={"monitor": []}),
            "scoring": self.scoring if same else self.scoring.for_another_language(),
            "cleaning": self.cleaning if keep_cleaning else unfiltered,
        }
        return self.model_copy(update=changes)


class SystemSeed(NamedTuple):
    system: str
    seed: int | None
    """None for the seed of the run that names it."""


class Outline(Section):
    """The settings of the whole experiment, which a system cannot override."""

    name: Name = "experiment"
    """Its name in MLflow."""
    output: File = "results"
    """Folder for everything that it makes, relative to where you run it. A folder that holds
    an experiment of another name, or of another file with other data, is refused."""
    tracking: str | None = None
    """An MLflow tracking URI, in place of `mlflow.db` in the output folder."""
    seeds: OneOrMore[Seed] = Field(default_factory=lambda: [1])
    """Each system is trained once for each. The first gives the published model."""
    systems: dict[Name, dict[str, Any] | None] = Field(default={"baseline": {}})
    """Systems by name. Each overrides any of the sections below, key by key; null removes a key."""
    grid: dict[str, Any] | None = None
    """Lists of values by setting, as in `model.dropout: [0.1, 0.3]`. Each combination becomes a
    further system, such as `dropout-0.1`. A `grid` inside a system replaces it by its variants."""
    baseline: Auto[Name] = None
    """The system that the others are compared with. `auto` is `baseline`, or else the first."""
    rules: File | None = None
    """A Snakefile with [rules of your own](how-to/own-rules.md), relative to the configuration
    file. They can make corpora before training, and read the published files after it."""
    custom: dict[str, Any] | None = None
    """Any settings for those rules, which read them as `config["custom"]`."""

    def unused(self) -> dict[str, str]:
        return {} if self.rules else {"custom": "without `rules`"}

    @field_validator("seeds", "systems")
    @classmethod
    def _distinct(cls, items: Any) -> Any:
        if not items:
            raise ValueError("is empty. Give at least one, or leave the setting out")
        # Names become folders, which some file systems compare without case.
        if len({str(item).casefold() for item in items}) < len(items):
            raise ValueError("has the same one twice")
        return items

    @field_validator("tracking")
    @classmethod
    def _is_uri(cls, uri: str) -> str:
        if not uri.startswith(TRACKING_SCHEMES):
            raise ValueError("must be an MLflow tracking URI, such as http://localhost:5000")
        return uri


@dataclass(frozen=True)
class Experiment:
    name: str
    output: Path
    tracking: str | None
    seeds: list[int]
    languages: Languages
    """Those at the top of the configuration."""
    systems: dict[str, System]
    folder: Path = Path()
    """The folder of the configuration file, at which the paths of model folders start."""
    baseline: str = "baseline"
    converted: frozenset[Path | str] = frozenset()
    """The public models that become nmt's own Transformer: see `settings/back_ends.py`."""
    traits: dict[str, Any] = field(default_factory=dict, init=False, compare=False)
    """The cache of `traits_of`, by the name of a model that another is built on."""

    def resolve(self, name: str) -> SystemSeed | Path | str:
        """A system, a folder, or the name of a model on the hub."""
        if name in self.systems:
            return SystemSeed(name, None)
        if (found := re.fullmatch(r"(.+)\.seed(\d{1,9})", name)) and found[1] in self.systems:
            return SystemSeed(found[1], int(found[2]))
        folder = self.folder / Path(name).expanduser()
        return folder if folder.exists() else hub_name(name) or folder

    def builds_on(self, name: str) -> list[str]:
        """The other systems that one needs."""
        found = (self.resolve(model) for _, model in self.systems[name].models_named())
        return [model.system for model in found if isinstance(model, SystemSeed)]

    @cached_property
    def scope(self) -> list[Direction]:
        """The directions in which data is read: the top-level ones, and any that a system adds."""
        wanted = (d for system in self.systems.values() for d in system.languages.directions)
        return list(dict.fromkeys([*self._own_directions, *map(self.stored, wanted)]))

    def stored(self, direction: Direction) -> Direction:
        """The direction in which the data for `direction` is read.

        That is the opposite one if only that is among the experiment's own. A model and its
        back-translator then share their corpora, their dev set and their vocabulary.
        """
        own = self._own_directions
        return (
            direction.opposite if direction not in own and direction.opposite in own else direction
        )

    def label(self, name: str, direction: Direction) -> str:
        """The name of a corpus or set in one direction: `dev`, or among several, `dev.es-aym`."""
        return f"{name}.{direction}" if self._has_many_directions else name

    @cached_property
    def _has_many_directions(self) -> bool:
        return len(self.scope) > 1 or any(
            s.is_joint or s.is_separate for s in self.systems.values()
        )

    @cached_property
    def _written_out(self) -> dict[str, dict[str, Any]]:
        return {name: system.written_out() for name, system in self.systems.items()}

    @cached_property
    def _own_directions(self) -> dict[Direction, None]:
        return dict.fromkeys(self.languages.directions)

    def standalone(self, name: str, seed: int) -> dict[str, Any]:
        """A configuration of one system and seed, and of the systems that it builds on."""
        names, waiting = {name: None}, [name]
        for needed in waiting:
            waiting += [other for other in self.builds_on(needed) if other not in names]
            names |= dict.fromkeys(self.builds_on(needed))
        systems = {needed: dict(self._written_out[needed]) for needed in names}
        data = systems[name].pop("data")
        for other in systems.values():
            if theirs := other.get("data"):  # null removes the corpora that only this one has
                parts = ("train", "test", "monolingual", "checksums")
                other["data"] = theirs | {p: dict.fromkeys(data[p]) | theirs[p] for p in parts}
        common = {"name": self.name, "seeds": [seed], "languages": self.languages.model_dump()}
        return common | {"data": data, "systems": systems}
