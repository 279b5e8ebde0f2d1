"""Arguments of the stages that turn users' files into token ids."""

from pathlib import Path
from typing import Any, Literal

from nmt.corpus.files import InputFile
from nmt.direction import Direction
from nmt.plan.arguments.base import Arguments, Bitext, ModelChoice, Resources, RunsAModel
from nmt.settings import text
from nmt.settings.cleaning import Cleaning
from nmt.settings.corpora import Reading
from nmt.settings.languages import Languages, Multilingual

Shape = Literal["pairs", "lines", "items", "grouped"]
"""How a file is read: as training `pairs`, as monolingual `lines`, as the `items` of a dev or test
set, or as such a set `grouped` so that rows with the same source become one item."""


class Download(Arguments):
    stage, version = "download", 1
    resources = Resources(mem_mb=500, minutes=240, is_local=True)
    operational = frozenset({"url"})

    url: str
    sha256: str | None
    is_named: bool = False
    """Whether the file belongs to a public corpus that is given by its `mtdata` name. The checksum
    of such a file may be unknown, so its key is made from the URL, and later downloads must match
    the first one."""

    def identity(self) -> Any:
        return {"url": self.url} if self.is_named else super().identity()


class Read(Arguments):
    stage, version, revision = "read", 2, 1
    resources = Resources(mem_mb=1000, minutes=60, is_local=True)  # local, so errors show at once

    parts: list[list[InputFile]]
    """The corpus's consecutive parts. Each part lists the files that are read in parallel, such as
    a source file and a target file."""
    source: str | None
    """The language of the source side, or None if that side is not read."""
    target: str | None
    shape: Shape
    how: Reading
    keep_codes: bool
    weights: InputFile | None = None
    downloads: list[Path] | None = None
    """For an `mtdata` corpus, the download result of each file. These take the place of the files'
    checksums in the key."""

    @property
    def files(self) -> list[InputFile]:
        return [*(file for part in self.parts for file in part), *filter(None, [self.weights])]


class Split(Arguments):
    stage, version = "split", 1
    resources = Resources(mem_mb=1000, minutes=60, is_local=True)

    corpora: list[Path]
    part: str
    """`dev` or `test`."""
    dev: int | None
    test: int | None
    seed: int


class Clean(Arguments):
    stage, version, revision = "clean", 2, 1
    resources = Resources(mem_mb=2000, minutes=120, cores=1)

    corpus: Path
    exclude: list[Path]
    """The dev and test sets whose sentences are removed."""
    languages: Direction
    cleaning: Cleaning


class CrossEntropy(RunsAModel):
    stage, version = "cross_entropy", 1
    resources = Resources(mem_mb=4000, minutes=480, cores=1)

    corpus: Path
    dev: Path
    forward: ModelChoice
    backward: ModelChoice
    shard: int = 0
    shards: int = 1


class CrossEntropyFilter(Arguments):
    """Arguments of the stage that drops pairs by their dual cross-entropy scores.

    The stage is called `rescore` because that name is in stored keys and in users' profiles. It has
    nothing to do with the command `nmt rescore`, which scores pairs and drops none.
    """

    stage, version = "rescore", 1
    resources = Resources(mem_mb=2000, minutes=60, is_local=True)
    operational = frozenset({"scores"})

    corpus: Path
    scores: list[Path]
    """The results of the `cross_entropy` jobs, one for each shard, in order."""
    dev: Path
    forward: ModelChoice
    backward: ModelChoice
    """`dev`, `forward` and `backward` take the place of `scores` in the key. That keeps the keys of
    the first release, in which this stage also computed the scores."""
    max_score: float | None


class Exclude(Arguments):
    stage, version = "exclude", 1
    resources = Resources(mem_mb=2000, minutes=120, cores=1)

    corpus: Bitext
    held_out: list[Bitext]
    """The dev and test sets of the model's other directions, whose sentences are removed."""


class Tokenize(Arguments):
    stage, version = "tokenize", 2
    resources = Resources(mem_mb=2000, minutes=120, cores=1)

    corpus: Path
    languages: Direction
    tokenization: text.Tokenization
    shard: int
    shards: int


class Subwords(Arguments):
    stage, version = "subwords", 3
    resources = Resources(mem_mb=4000, minutes=60)

    corpora: list[list[Path]]
    """The tokenised corpora of each direction."""
    languages: Languages
    tokenization: text.Tokenization
    subwords: text.Subwords
    multilingual: Multilingual | None = None

    def identity(self) -> Any:
        return super().identity() | ({} if self.multilingual else {"corpora": self.corpora[0]})


class Inherit(Arguments):
    stage, version = "inherit", 1
    resources = Resources(mem_mb=1000, minutes=10, is_local=True)

    model: Path
    direction: Direction
    """The direction of the system that starts from the model."""
    stored: Direction
    """The direction in which that system's data is stored. The copied text pipeline is saved for
    this direction too."""
    placeholders: bool
    protect: list[str] | None = None

    def identity(self) -> Any:
        spelled = {"languages": self.direction, "reverse": self.direction != self.stored}
        masking = {"placeholders": self.placeholders and text.MASKING}
        protect = {"protect": self.protect} if self.protect else {}
        return {"model": self.model, **masking, **protect, **spelled}


class Extend(Arguments):
    stage, version = "extend", 1
    resources = Resources(mem_mb=4000, minutes=60)

    model: Path
    languages: Languages
    """The languages of the system that starts from the model."""
    corpora: list[Bitext]
    """The cleaned corpora with text in a language that the model has not seen."""
    placeholders: bool
    protect: list[str] | None = None
    prompt: str | None = None


class Binarize(Arguments):
    stage, version = "binarize", 1
    resources = Resources(mem_mb=2000, minutes=60, cores=1)

    corpus: Path
    text: Path
    """The result that holds the text pipeline: the tokeniser and the vocabulary."""
    raw: bool = False
    """Whether the corpus has not been tokenised yet."""
    stored: Direction | None = None
    """The languages of the corpus's columns. It is set only with `raw` and a multilingual model."""
    shard: int | None = None
    shards: int | None = None
