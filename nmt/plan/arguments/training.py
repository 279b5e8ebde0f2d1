"""The arguments of the stages that train, average, select, import, ensemble and export models."""

from pathlib import Path
from typing import Any

from nmt.corpus.files import InputFile
from nmt.direction import Direction
from nmt.plan.arguments.base import Arguments, EvaluationText, Resources, RunsAModel, Value
from nmt.plan.keys import key_of, maker_of
from nmt.settings.augmentation import Augmentation
from nmt.settings.building import Lora
from nmt.settings.decoding import Decoding, Scoring
from nmt.settings.languages import Multilingual
from nmt.settings.methods import Methods
from nmt.settings.model import Model
from nmt.settings.training import Training
from nmt.settings.validation import Averaging, Checkpoints, Validation

FIRST_RULES, LATEST_RULES = 1, 2
"""Versions of the rules that choose values for `auto` settings. Version 2 gives a small corpus the
`compact` preset, where version 1 gave it `tiny`."""


class TrainingCorpus(Value):
    binarized: list[Path]
    """The shards of the corpus, as token ids."""
    stored: Direction
    """The languages of the stored source and target columns."""
    direction: Direction
    """The direction in which the model learns it: the stored one, or the opposite."""
    weight: float = 1.0
    repeat: int = 1
    share: float | None = None
    """How many pairs of this corpus an epoch has for each real (not synthetic) pair of the same
    direction. If set, it replaces `repeat`."""
    synthetic: bool = False
    """True unless the corpus is in `data.train`. The rules for `auto` ignore synthetic corpora when
    they choose the model's size."""
    tagged: bool | None = None
    """For back-translated pairs, whether a reserved symbol marks their sources."""

    def identity(self) -> Any:
        if self.synthetic:
            return {k: v for k, v in super().identity().items() if not isinstance(v, Direction)}
        return {name: getattr(self, name) for name in ("binarized", "weight", "repeat", "share")}


class StartingModel(Value):
    """The model that a fine-tuning starts from, and what it takes over besides the weights."""

    folder: Path
    optimizer: bool = False
    data_position: bool = False
    frozen: list[str] = []

    def identity(self) -> Any:
        is_training = self.folder.name == maker_of(self.folder)  # a whole `train` result
        return dict(self) | ({"folder": f"{self.folder.name}/."} if is_training else {})


class Member(Value):
    """One of the trained models that a combination joins."""

    folder: Path
    frozen: bool = False

    def identity(self) -> Any:
        return dict(self)


class Joining(Value):
    """How a combined model merges the outputs of its members."""

    method: str = "mean"
    width: int | None = None

    def identity(self) -> Any:
        return dict(self)


class Train(Arguments):
    stage, version = "train", 3
    resources = Resources(mem_mb=8000, minutes=1440, cores=1)
    operational = frozenset({"lineage", "import_from", "keyed_by_names"})

    corpora: list[TrainingCorpus]
    dev: list[EvaluationText]
    """One dev set for each direction that is validated."""
    text: Path
    multilingual: Multilingual | None = None
    """How the directions are balanced, if there are several."""
    augmentation: Augmentation = Augmentation()
    for_memory: bool | None = None
    """Whether the model will translate with a translation memory."""
    model: Model = Model()
    start: StartingModel | None = None
    lora: Lora | None = None
    members: list[Member] | None = None
    combination: Joining | None = None
    methods: Methods = Methods()
    monolingual: dict[str, list[Path]] = {}
    """The binarized monolingual text of each method, under keys such as `denoising.target`."""
    teachers: list[Path] = []
    monitored: dict[str, EvaluationText] = {}
    training: Training = Training()
    validation: Validation = Validation()
    checkpoints: Checkpoints = Checkpoints()
    scoring: Scoring = Scoring()
    seed: int = 1
    auto_rules: int = LATEST_RULES

    lineage: str = ""
    """The key that this training would have without its limits, such as `epochs`. A training can
    continue from the checkpoint of another with the same lineage."""
    import_from: list[Path] = []
    """Folders that hold plugins."""
    keyed_by_names: bool = False
    """Whether the names of the monitored sets are part of the key, as in the first release."""

    @property
    def _preset_follows_rules(self) -> bool:
        is_new = not (self.start or self.members)
        return is_new and self.model.architecture == "transformer" and not self.model.preset

    def identity(self) -> Any:
        fields = {k: v for k, v in self if k not in self.operational and v is not None}
        fields["monitored"] = sorted(map(key_of, self.monitored.values())) or {}
        if self.auto_rules == FIRST_RULES or not self._preset_follows_rules:
            del fields["auto_rules"]
        if self.keyed_by_names:
            fields["monitored"] = {name: text.folder for name, text in self.monitored.items()}
        if self.multilingual:
            return fields | {"directions": [corpus.direction for corpus in self.corpora]}
        return fields | self.dev[0].in_key("dev")


class Average(Arguments):
    stage, version = "average", 2
    resources = Resources(mem_mb=8000, minutes=30)

    trained: Path
    averaging: Averaging


class Select(RunsAModel):
    stage, version = "select", 1
    resources = Resources(mem_mb=4000, minutes=60, cores=1)

    candidates: Path
    dev: list[EvaluationText]
    """One dev set for each direction. The candidate with the best mean score is selected."""
    trained: Direction | None
    """The direction of a bilingual training, or None for a multilingual one. A model that has
    learnt both directions is selected a second time, on the opposite dev set."""
    decoding: Decoding
    scoring: Scoring
    metric: str

    def identity(self) -> Any:
        fields = super().identity()
        if trained := fields.pop("trained", None):
            fields |= self.dev[0].in_key("dev") | {"flipped": self.dev[0].direction != trained}
        return fields


class Adopt(Arguments):
    stage, version = "adopt", 1
    resources = Resources(mem_mb=4000, minutes=30, is_local=True)  # it may need the network
    operational = frozenset({"folder"})

    folder: Path
    files: dict[str, InputFile]
    hub: str | None
    """The name of a model on Hugging Face's hub, in place of the folder."""
    languages: Direction | None
    """For a public model, the direction that it is converted for."""


class Ensemble(Arguments):
    stage, version = "ensemble", 1
    resources = Resources(mem_mb=8000, minutes=30, is_local=True)

    members: list[Path]
    weights: list[float] | None
    decoding: Decoding


class Export(Arguments):
    stage, version = "export", 2
    resources = Resources(mem_mb=8000, minutes=60)

    selection: Path
    weights: str
    """The type of the weights, such as `int8`."""
    shortlist: list[TrainingCorpus] = []
    """The corpora from which a shortlist is learnt, if one is wanted."""
