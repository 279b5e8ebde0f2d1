"""The layout of an output folder: the published files, and the cache in `.store/`."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from nmt.errors import UserError
from nmt.storage import read_json_or_empty, write_json

FORMAT = 1  # version of the store's small JSON files, and of those that stages pass on
# The names of files and folders inside results, shared by the stages and the report.
MODEL = "model"
TRANSLATION = "translation.txt"
MATCHES = "matches.json"
LOOKUP = "lookup.npz"
CALIBRATIONS = "confidence.*.json"
SCORES = "scores.json"
STATISTICS = "statistics.npz"
CANDIDATES = "candidates.json"
OVERLAP_COUNTS = "overlap.json"
DROPPED = "dropped.txt"
SENTENCE_SCORES = "sentence_scores.json"
PAIR_SCORES = "pair_scores.npz"
ALIGNED = "aligned.tsv"
FETCHED = "fetched.json"
SETS = "sets"  # the published folder of the dev and test sets


@dataclass(frozen=True)
class Store:
    """The paths of everything in an output folder."""

    output: Path

    @property
    def root(self) -> Path:
        return self.output / ".store"

    @property
    def plan(self) -> Path:
        """The plan of the latest run, from which its jobs take their arguments."""
        return self.root / "plan.json"

    @property
    def runs(self) -> Path:
        """Descriptions of the MLflow runs of all plans so far."""
        return self.root / "runs"

    @property
    def journals(self) -> Path:
        return self.root / "journals"

    @property
    def code(self) -> Path:
        """A folder with only a link to the nmt package, which goes on the jobs' PYTHONPATH."""
        return self.root / "code"

    @property
    def scores(self) -> Path:
        return self.output / "scores.tsv"

    @property
    def comparison(self) -> Path:
        """The path of the comparison tables, without their suffix: .tsv, .md or .tex."""
        return self.output / "comparison"

    @property
    def report(self) -> Path:
        return self.output / "report.html"

    @property
    def summary(self) -> Path:
        """The scores and verdicts as plain text, which a run prints at its end."""
        return self.root / "summary.txt"

    @property
    def published(self) -> Path:
        """The list of the published files."""
        return self.root / "published.json"

    @property
    def configs(self) -> Path:
        """For each configuration file that has run here, a record of the results that it needs."""
        return self.root / "configs"

    def system_of(self, published: Path) -> str:
        return published.relative_to(self.output).parts[0]

    def text_of_set(self, name: str, side: str) -> Path:
        return self.output / SETS / f"{name}.{side}.txt"

    def aligned(self, corpus: str) -> Path:
        return self.output / SETS / f"{corpus}.{ALIGNED}"

    def export(self, system: str) -> Path:
        return self.output / system / "ctranslate2"

    def result(self, stage: str, key: str) -> Path:
        return self.root / stage / key

    def draft(self, key: str) -> Path:
        """The folder in which a job writes. It is renamed to the result when the job succeeds."""
        return self.root / "drafts" / key

    def partial_download(self, key: str) -> Path:
        """An unfinished download. It is outside the draft, so that it survives a failed attempt."""
        return self.draft(key).with_suffix(".part")

    def checksum(self, key: str) -> Path:
        """The record of a download's first checksum. It stays if the download is deleted."""
        return self.root / "checksums" / f"{key}.json"

    def journal(self, key: str) -> Path:
        return self.journals / f"{key}.jsonl"

    def training_state(self, lineage: str, key: str) -> Path:
        """A training's checkpoint folder.

        A lineage groups the trainings that differ only in their limits, such as `epochs`.
        """
        return self.root / "state" / lineage / key

    def lock(self, name: str) -> Path:
        return self.root / "locks" / name

    def model(self, system: str) -> Path:
        return self.output / system / "model"

    def translations(self, system: str) -> Path:
        return self.output / system / "translations"

    def translation(self, system: str, test_set: str) -> Path:
        return self.translations(system) / f"{test_set}.txt"

    def validations(self, system: str) -> Path:
        return self.output / system / "validations"

    def check_owner(self, name: str) -> None:
        """Refuse an output folder that belongs to an experiment with another name."""
        if (owner := self._owner().get("name", name)) != name:
            raise UserError(
                f"{self.output} holds the experiment {owner!r}, but this one is called {name!r}. "
                "Set `output` to another folder."
            )

    def last_config(self) -> Path | None:
        """The configuration file that last ran in this output folder, if it still exists."""
        config = self.output.resolve() / self._owner().get("config", "")
        return config.resolve() if config.is_file() else None

    def claim(self, name: str, config: Path) -> None:
        """Record that the output folder belongs to this experiment and configuration file."""
        self.check_owner(name)
        write_json(self._claim, {"name": name, "config": self.relative(config)}, FORMAT)

    def relative(self, path: Path) -> str:
        """Make `path` relative to the output folder, so that it stays valid in a copied project."""
        return os.path.relpath(path, self.output.resolve())

    @property
    def _claim(self) -> Path:
        return self.root / "experiment.json"

    def _owner(self) -> dict[str, str]:
        return read_json_or_empty(self._claim, FORMAT)


def read_translation(result: Path) -> list[str]:
    """The lines of the translation in a job's result."""
    # Not splitlines(), which also splits at characters that a model may output.
    return (result / TRANSLATION).read_text("utf-8").split("\n")[:-1]


def write_translation(result: Path, lines: Iterable[str]) -> None:
    (result / TRANSLATION).write_text("".join(f"{line}\n" for line in lines), "utf-8")
