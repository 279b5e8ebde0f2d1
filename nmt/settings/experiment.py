"""A system is every setting that makes one model; an experiment is several systems."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from nmt.settings.augmentation import Augmentation
from nmt.settings.backtranslation import Backtranslation
from nmt.settings.cleaning import Cleaning
from nmt.settings.corpora import File
from nmt.settings.data import Data, Languages
from nmt.settings.decoding import Decoding, Scoring
from nmt.settings.model import Model
from nmt.settings.section import Name, OneOrMore, Section
from nmt.settings.text import Subwords, Tokenization
from nmt.settings.training import Averaging, Checkpoints, Training, Validation

Seed = Annotated[int, Field(ge=0, lt=2**32)]
TRACKING_SCHEMES = ("http", "https", "sqlite", "postgresql", "mysql", "mssql", "databricks")


class System(Section):
    languages: Languages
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

    @model_validator(mode="after")
    def _averages_are_kept(self) -> Self:
        for which in ("last", "best"):
            if getattr(self.averaging, which) > getattr(self.checkpoints, f"keep_{which}"):
                raise ValueError(
                    f"`averaging.{which}` is more than `checkpoints.keep_{which}`. "
                    "Average fewer, or keep more"
                )
        return self

    @model_validator(mode="after")
    def _placeholders_are_on(self) -> Self:
        if self.augmentation.placeholders and not self.tokenization.placeholders:
            raise ValueError(
                "`augmentation.placeholders` needs `tokenization: {placeholders: true}`"
            )
        return self

    @property
    def builds_on(self) -> list[str]:
        """The other systems that this one needs."""
        method = self.backtranslation
        return [method.system] if method.system and method.monolingual else []


class Outline(Section):
    """The settings of the whole experiment, which a system cannot override."""

    name: Name = "experiment"
    """Its name in MLflow."""
    output: File = "results"
    """Folder for everything that it makes, relative to where you run it. A folder that holds
    an experiment of another name is refused."""
    tracking: str | None = None
    """An MLflow tracking URI, in place of `mlflow.db` in the output folder."""
    seeds: OneOrMore[Seed] = Field(default_factory=lambda: [1])
    """Each system is trained once for each. The first gives the published model."""
    systems: dict[Name, dict[str, Any] | None] = Field(default={"baseline": {}})
    """Systems by name. Each overrides any of the sections below, key by key; null removes a key."""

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
    """The languages of the data's `source` and `target` files."""
    systems: dict[str, System]

    def is_reverse(self, system: System) -> bool:
        """Whether the system translates from the data's target side into its source side."""
        return system.languages != self.languages

    def standalone(self, name: str, seed: int) -> dict[str, Any]:
        """A configuration of one system and seed, and of the systems that it builds on."""
        names = [name]
        for needed in names:
            names += self.systems[needed].builds_on
        systems = {needed: self.systems[needed].model_dump(mode="json") for needed in names}
        data = systems[name].pop("data")
        common = {"name": self.name, "seeds": [seed], "languages": self.languages.model_dump()}
        return common | {"data": data, "systems": systems}
