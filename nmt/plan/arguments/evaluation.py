"""Arguments of the stages that translate dev and test sets, score them and publish the results."""

from pathlib import Path
from typing import Any

from nmt.corpus.files import InputFile
from nmt.direction import Direction
from nmt.plan.arguments.base import (
    Arguments,
    Bitext,
    EvaluationText,
    ModelChoice,
    Resources,
    RunsAModel,
    Value,
)
from nmt.settings.data import DEV
from nmt.settings.decoding import Decoding, Scoring


class GlossaryFile(Value):
    file: InputFile
    stored: Direction
    """The direction in which the file is read: from its terms to their translations."""

    def pairs(self, direction: Direction) -> list[tuple[str, str]]:
        """The (term, translation) pairs for `direction`, which is `stored` or its opposite."""
        from nmt.corpus.aids import read_glossary  # imported late, since it is slow

        pairs = [*read_glossary(self.file.source, (self.stored.source, self.stored.target))]
        self.file.verify()
        return [direction.arrange(pair, self.stored) for pair in pairs]


class Translate(RunsAModel):
    stage, version = "translate", 3
    resources = Resources(mem_mb=4000, minutes=60, cores=1)

    model: ModelChoice
    test_set: EvaluationText
    decoding: Decoding
    glossary: GlossaryFile | None = None
    memory: list[Bitext] = []
    calibrates: bool = False
    """Whether to also calibrate the model's confidence scores on this set."""

    def identity(self) -> Any:
        model = f"{self.model.result.name}/{self.model.name}"
        spelled = {"model": [model, self.model.direction] if self.model.direction else model}
        return super().identity() | spelled | self.test_set.in_key("test_set")


class Overlap(Arguments):
    stage, version = "overlap", 1
    resources = Resources(mem_mb=1000, minutes=60, is_local=True)

    test_set: Bitext
    corpora: list[Bitext]

    def identity(self) -> Any:
        if any(corpus.stored != self.test_set.stored for corpus in self.corpora):
            return super().identity()
        return {"test_set": self.test_set.folder, "corpora": [c.folder for c in self.corpora]}


class Score(Arguments):
    stage, version = "score", 3
    resources = Resources(mem_mb=1000, minutes=10, is_local=True)

    translation: Path
    test_set: EvaluationText
    scoring: Scoring
    overlap: Path | None = None
    measured: dict[str, Path] = {}
    """The results that hold sentence scores from COMET or a user's command, by metric name."""
    glossary: GlossaryFile | None = None

    def identity(self) -> Any:
        spelled = self.test_set.in_key("test_set") | {"language": self.test_set.direction.target}
        return super().identity() | spelled


class Outcome(Value):
    """The locations in the store of one model's results, which `publish` copies out."""

    system: str
    seed: int
    direction: Direction | None = None
    """The model's direction, if the system has a separate model for each direction."""
    selection: Path | None = None
    """The result that holds the selected model. None for a system without a model of its own, whose
    translations come from files or a command."""
    dev: str = DEV
    """The name of the set on which a bilingual model was selected."""
    translations: dict[str, Path]
    scores: dict[str, Path]
    other_scores: dict[str, dict[str, Path]] = {}
    """The scores of the checkpoints that were not selected, by checkpoint name and then by set."""
    zero_shot: list[str] = []
    """The sets in directions that have no training pairs."""
    validations: Path | None = None
    export: Path | None = None

    @property
    def folder(self) -> str:
        """The folder in which the model is published, relative to the output folder."""
        return f"{self.system}/{self.direction}" if self.direction else self.system


class Publish(Arguments):
    stage, version = "publish", 6
    resources = Resources(mem_mb=500, minutes=10, is_local=True)

    outcomes: list[Outcome]
    baseline: str
    sets: dict[str, EvaluationText] = {}
    """The dev and test sets, by the names under which they are published."""
    aligned: dict[str, Path] = {}
    """The corpora that were aligned from documents, by the names under which they are published."""
    warnings: list[str] = []
    """Warnings from planning, which are shown with the scores."""
