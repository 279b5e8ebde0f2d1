"""A system, which is one way to translate, with all the sections of its settings."""

import shlex
from collections.abc import Sequence
from typing import Annotated, Any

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
from nmt.settings.section import Name, Section, Switched
from nmt.settings.shipping import Export
from nmt.settings.text import Subwords, Tokenization
from nmt.settings.training import Training
from nmt.settings.validation import Averaging, Checkpoints, Validation

_NOT_FOR_HELPERS = ("distillation", "reinforce", "online_backtranslation", "phases")
TRAINING_SECTIONS = (
    *("cleaning", "tokenization", "subwords", "augmentation", "model", "training"),
    *("validation", "checkpoints", "averaging", "backtranslation", "methods"),
)
"""The sections that configure training, and so do not apply to a system that trains nothing."""
HUGGING_FACE_SETTINGS = ("activation_checkpointing", "fsdp")
"""The settings of `training` that only Hugging Face models have."""


class System(Section):
    """A system is one way to translate, such as `baseline`. It trains a model from scratch, unless
    it has `start`, `ensemble`, `combination`, `pretrained`, `translations` or `command`. Write
    these settings and the sections below at the top of the file to apply them to all systems, or
    under `systems.<name>` to apply them to one."""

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
    """A [glossary](how-to/localisation.md#glossary) of terms that translations must use, as a table
    or a TBX file. The path is relative to the configuration file. It is applied when the dev and
    test sets are translated, so changing it retrains nothing."""
    memory: Annotated[bool | File, Field(union_mode="left_to_right")] | None = None
    """A [translation memory](how-to/localisation.md#translation-memory) that is consulted when the
    dev and test sets are translated. `true` uses the training pairs. Otherwise give a file in any
    corpus format. Setting this also trains the model to use fuzzy matches: see
    `augmentation.matches`."""
    lora: Switched[Lora] = None
    pretrained: ModelName | None = None
    """A model to evaluate without training it: `hf:owner/name` on the Hugging Face hub, or a model
    folder. See [Public models](how-to/fine-tune.md)."""
    prompt: str | None = None
    """The prompt for a language model or T5, in place of the default one. `{text}` is replaced by
    the sentence, and `{source}` and `{target}` by the English names of the languages."""
    translations: dict[Name, File] | None = None
    """Existing translations to score, such as a vendor's. Give a file for each dev or test set, by
    the set's name, with one line for each source line. See
    [Outside systems](how-to/compare-systems.md#outside-systems)."""
    command: str | None = None
    """An external program to use as the system. It reads source lines from standard input, and
    prints one translation for each. In the command, `{source}` and `{target}` are replaced by the
    language codes."""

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
                f"has `{min(operators)}`, but the command runs without a shell. Put it in a "
                "script, or write sh -c '…'"
            )
        return command

    @property
    def is_outside(self) -> bool:
        """Whether the system has no model, because files or a command give its translations."""
        return self.translations is not None or self.command is not None

    @property
    def trains(self) -> bool:
        return not (self.ensemble or self.pretrained or self.is_outside)

    @property
    def is_multilingual(self) -> bool:
        """Whether the system has one multilingual model for several directions."""
        return len(self.languages.directions) > 1 and self.multilingual is not None

    @property
    def is_separate(self) -> bool:
        """Whether the system has several directions, and a separate model for each."""
        return len(self.languages.directions) > 1 and self.multilingual is None

    @property
    def origin(self) -> str | None:
        """The name of the model that the system is built on, or None if there is none.

        This is the starting model, the pretrained model, or the first member of an ensemble or
        combination. The system inherits its vocabulary and text handling.
        """
        members = self.ensemble.members + self.combination.members
        return self.start.model or self.pretrained or next(iter(members), None)

    @property
    def candidates(self) -> list[str]:
        """The names of the checkpoints among which the best is selected on the dev set."""
        metrics = [*self.validation_metrics.metrics, "loss"]
        names = ["last", "best", "average_last", "average_best"]
        names += [f"best_{metric}" for metric in metrics if metric != self.validation.metric]
        names += [f"best_average_{metric}" for metric in metrics if self.validation.average_last]
        return [*names, "moving_average"] if self.methods.moving_average else names

    @property
    def metrics(self) -> Scoring:
        """The effective `scoring`: with `validation.metric` added, and `rejoin` on for segmented
        text."""
        scoring = self.scoring.with_metric(self.validation.metric)
        segmented = scoring.rejoin is None and self.tokenization.method == "segmented"
        return scoring.model_copy(update={"rejoin": True}) if segmented else scoring

    @property
    def validation_metrics(self) -> Scoring:
        """The scoring that is used during training: the default metrics and `validation.metric`.

        It ignores `scoring.metrics`, so that adding a metric there retrains nothing.
        """
        usual = self.metrics.without_programs().model_copy(update={"metrics": Scoring().metrics})
        return usual.with_metric(self.validation.metric)

    def models_named(self) -> list[tuple[str, str]]:
        """The other models that this system needs, as pairs of (section, model name)."""
        method, scorers = self.backtranslation, self.cleaning.dual_cross_entropy
        named: dict[str, Sequence[str | None]] = {
            "start": [self.start.model],
            "pretrained": [self.pretrained],
            "ensemble": self.ensemble.members,
            "combination": self.combination.members,
            "backtranslation": [method.system] if method.monolingual else [],
            "methods": self.methods.distillation.teachers if self.methods.distillation else [],
            "cleaning": [scorers.forward, scorers.backward] if scorers else [],
        }
        used = (section for section in named if self.trains or section not in TRAINING_SECTIONS)
        return [(section, name) for section in used for name in named[section] if name]

    def written_out(self) -> dict[str, Any]:
        """All settings as JSON values, except those that are inherited or do not apply."""
        decided = (
            TRAINING_SECTIONS if not self.trains else ("model", "subwords") if self.origin else ()
        )
        settings = self.model_dump(mode="json", exclude=set(decided))
        settings["multilingual"] = settings["multilingual"] or False
        if self.origin and self.trains:
            settings["model"] = {"dropout": self.model.dropout}
        masking = self.tokenization.model_dump(exclude={"method"}, exclude_none=True)
        if self.pretrained and masking:
            settings["tokenization"] = masking
        return settings

    def plain(self, directions: Sequence[Direction], keep_cleaning: bool = False) -> "System":
        """The settings of a helper model that translates in these directions.

        A helper is a model that nmt trains for this system's use, such as the reverse model of
        back-translation. It has this system's data, architecture and training settings, but trains
        from scratch. Its data is filtered by dual cross-entropy only with `keep_cleaning`.
        """
        languages = Languages.of(directions)
        unfiltered = self.cleaning.model_copy(update={"dual_cross_entropy": None})
        same = set(languages.target) <= set(self.languages.target)
        written = self.training.model_fields_set.difference(HUGGING_FACE_SETTINGS)
        training = {name: getattr(self.training, name) for name in written}
        changes = {
            "languages": languages,
            "backtranslation": Backtranslation(),
            "start": Start(),
            "lora": None,
            "prompt": None,
            "training": Training().model_copy(update=training),
            "combination": Combination(),
            "glossary": None,
            "memory": None,
            "methods": self.methods.model_copy(update=dict.fromkeys(_NOT_FOR_HELPERS)),
            "validation": self.validation.model_copy(update={"monitor": []}),
            "scoring": self.scoring if same else self.scoring.for_another_language(),
            "cleaning": self.cleaning if keep_cleaning else unfiltered,
        }
        return self.model_copy(update=changes)
