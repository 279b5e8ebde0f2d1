"""An experiment, which is one configuration file with one or more systems."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, field_validator

from nmt.direction import Direction
from nmt.settings.corpora import File
from nmt.settings.languages import Languages
from nmt.settings.public import hub_name
from nmt.settings.section import Auto, Name, OneOrMore, Section
from nmt.settings.system import System

Seed = Annotated[int, Field(ge=0, lt=2**32)]
# Online back-translation also publishes its model for the opposite direction, under the system's
# name with this suffix.
REVERSE = ".reverse"
TRACKING_SCHEMES = ("http", "https", "sqlite", "postgresql", "mysql", "mssql", "databricks")


class SystemSeed(NamedTuple):
    """A reference to a system's model, such as `baseline` or `baseline.seed2`."""

    system: str
    seed: int | None
    """None if the reference gives no seed. Each seed of the referring system then uses the model
    with the same seed."""


class GlobalSettings(Section):
    """These settings apply to the whole experiment. They go at the top of the file, and a system
    cannot override them."""

    name: Name = "experiment"
    """The experiment's name in MLflow."""
    output: File = "results"
    """The folder for all results, relative to the folder in which you run the command. To protect
    existing results, nmt refuses a folder that holds an experiment with another `name`. It also
    refuses one that was made from another configuration file with unrelated data."""
    tracking: str | None = None
    """An MLflow tracking URI. By default, runs are logged to `mlflow.db` in the output folder."""
    seeds: OneOrMore[Seed] = Field(default_factory=lambda: [1])
    """Random seeds. Each system is trained once with each seed. The published model is the one from
    the first seed."""
    systems: dict[Name, dict[str, Any] | None] = Field(default={"baseline": {}})
    """The systems to build and compare, by name. Each starts from the top-level settings and
    overrides any of them, key by key. `null` removes a top-level key for that system."""
    grid: dict[str, Any] | None = None
    """A grid search: a list of values for each setting, as in `model.dropout: [0.1, 0.3]`. Every
    combination is added as a system, with a name such as `dropout-0.1`. A system that has its own
    `grid` is replaced by its variants."""
    baseline: Auto[Name] = None
    """The system that the others are compared with. `auto` is the system called `baseline`, or else
    the first one."""
    rules: File | None = None
    """A Snakefile with [your own rules](how-to/own-rules.md), relative to the configuration file.
    The rules can make corpora before training, and read the results afterwards."""
    custom: dict[str, Any] | None = None
    """Free-form settings for your own rules, which read them as `config["custom"]`."""

    def unused(self) -> dict[str, str]:
        return {} if self.rules else {"custom": "without `rules`"}

    @field_validator("seeds", "systems")
    @classmethod
    def _distinct(cls, items: Any) -> Any:
        if not items:
            raise ValueError("is empty. Give at least one, or leave the setting out")
        # Names become folders, which some file systems compare without case.
        if len({str(item).casefold() for item in items}) < len(items):
            raise ValueError("has the same entry twice, ignoring case. Remove or rename one")
        return items

    @field_validator("tracking")
    @classmethod
    def _is_uri(cls, uri: str) -> str:
        if not uri.startswith(TRACKING_SCHEMES):
            raise ValueError("must be an MLflow tracking URI, such as http://localhost:5000")
        return uri


@dataclass(frozen=True)
class Experiment:
    """A loaded configuration, in which each system has been merged with the top-level settings."""

    name: str
    output: Path
    tracking: str | None
    seeds: list[int]
    languages: Languages
    """The top-level `languages`. A system may have others."""
    systems: dict[str, System]
    folder: Path = Path()
    """The configuration file's folder, which the paths of model folders are relative to."""
    baseline: str = "baseline"
    converted: frozenset[Path | str] = frozenset()
    """The public models that are converted into nmt's own Transformer: see `back_ends.py`."""
    warnings: tuple[str, ...] = field(default=(), compare=False)
    """Messages about settings that are accepted, but have no effect."""
    traits: dict[str, Any] = field(default_factory=dict, init=False, compare=False)
    """The cache of `inheritance.traits_of`, keyed by model name."""

    def resolve(self, name: str) -> SystemSeed | Path | str:
        """What a model's name refers to: a system, a folder, or a name on the hub."""
        if name in self.systems:
            return SystemSeed(name, None)
        if (found := re.fullmatch(r"(.+)\.seed(\d{1,9})", name)) and found[1] in self.systems:
            return SystemSeed(found[1], int(found[2]))
        folder = self.folder / Path(name).expanduser()
        return folder if folder.exists() else hub_name(name) or folder

    def builds_on(self, name: str) -> list[str]:
        """The names of the systems whose models the system `name` needs."""
        found = (self.resolve(model) for _, model in self.systems[name].models_named())
        return [model.system for model in found if isinstance(model, SystemSeed)]

    @cached_property
    def scope(self) -> list[Direction]:
        """The directions in which data is read: the top-level ones, and any that a system adds."""
        wanted = (d for system in self.systems.values() for d in system.languages.directions)
        return list(dict.fromkeys([*self._own_directions, *map(self.stored, wanted)]))

    def stored(self, direction: Direction) -> Direction:
        """The direction in which the data for `direction` is read and stored.

        This is `direction` itself, unless the top-level `languages` has its opposite and not
        `direction`. So in an en-de experiment, a de-en model for back-translation uses the en-de
        corpora, dev set and vocabulary, with their sides swapped.
        """
        own = self._own_directions
        return (
            direction.opposite if direction not in own and direction.opposite in own else direction
        )

    def label(self, name: str, direction: Direction) -> str:
        """The name of a corpus or set in one direction: `dev`, or `dev.es-aym` if the experiment
        has several directions."""
        return f"{name}.{direction}" if self._has_many_directions else name

    @cached_property
    def _has_many_directions(self) -> bool:
        return len(self.scope) > 1 or any(
            s.is_multilingual or s.is_separate for s in self.systems.values()
        )

    @cached_property
    def _written_out(self) -> dict[str, dict[str, Any]]:
        return {name: system.written_out() for name, system in self.systems.items()}

    @cached_property
    def _own_directions(self) -> dict[Direction, None]:
        return dict.fromkeys(self.languages.directions)

    def standalone(self, name: str, seed: int) -> dict[str, Any]:
        """A configuration that reproduces one system and seed, with the systems that it needs."""
        names, waiting = {name: None}, [name]
        for needed in waiting:
            waiting += [other for other in self.builds_on(needed) if other not in names]
            names |= dict.fromkeys(self.builds_on(needed))
        systems = {needed: dict(self._written_out[needed]) for needed in names}
        data = systems[name].pop("data")
        for other in systems.values():
            # The top-level `data` is that of the system `name`, so each other system sets the
            # corpora that it does not have to null.
            if theirs := other.get("data"):
                parts = ("train", "test", "monolingual", "checksums")
                other["data"] = theirs | {p: dict.fromkeys(data[p]) | theirs[p] for p in parts}
        common = {"name": self.name, "seeds": [seed], "languages": self.languages.model_dump()}
        return common | {"data": data, "systems": systems}
