"""The report's table "What differs": the training data and settings in which systems differ."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from nmt.errors import listing
from nmt.plan.plan import Plan, Run
from nmt.report.arguments import file_name, training_shards
from nmt.report.figures import UNKNOWN, count_text
from nmt.report.histories import Histories

_ALWAYS_SHOWN = ("Real pairs", "Synthetic pairs", "Steps", "Selected checkpoint")
_TOO_LONG = "Pairs left out as too long"


@dataclass(frozen=True)
class Cell:
    text: str
    is_automatic: bool = False
    """Whether nmt chose the value, for a setting that is `auto`."""
    differs: bool = False
    """Whether the value differs from the first system's."""

    @property
    def is_known(self) -> bool:
        return all(part.rpartition(": ")[2] != UNKNOWN for part in self.text.split(" / "))


ABSENT = Cell("")


def differences(runs: Sequence[Run], plan: Plan, histories: Histories) -> pd.DataFrame:
    """A DataFrame of `Cell`s, with a row per figure or setting and a column per system."""
    by_system: dict[str, list[Run]] = {}
    for run in runs:
        by_system.setdefault(run.system, []).append(run)
    columns = {}
    for system, own in by_system.items():
        checksums = dict(sorted(item for run in own for item in run.checksums.items()))
        data = {name: Cell(text) for name, text in _data(own[0], checksums)}
        models = [
            {name: Cell(text) for name, text in _training(run, plan, histories)}
            | dict(_settings(run, histories))
            for run in own
        ]
        columns[system] = data | _over_models(models, [run.params.get("direction") for run in own])
    return differing(columns)


def differing(systems: dict[str, dict[str, Cell]]) -> pd.DataFrame:
    """Keep the rows in which systems differ, and mark the cells that differ from the first."""
    names = {name for cells in systems.values() for name in cells}
    figures = [name for name in (*_ALWAYS_SHOWN, _TOO_LONG) if name in names]
    rows = {}
    for name in (*figures, *sorted(names.difference(figures))):
        if name in _ALWAYS_SHOWN or _is_a_difference(name, [*systems.values()]):
            first, *_ = row = [cells.get(name, ABSENT) for cells in systems.values()]
            rows[name] = [
                replace(cell, differs=cell.is_known and first.is_known and cell.text != first.text)
                for cell in row
            ]
    return pd.DataFrame([*rows.values()], index=list(rows), columns=list(systems), dtype=object)


def _is_a_difference(name: str, systems: list[dict[str, Cell]]) -> bool:
    """Whether a setting differs among the systems to which it applies.

    An ensemble has no training settings, and one architecture lacks another's settings. Such
    absences are not differences.
    """
    trained = [cells for cells in systems if "training.optimizer" in cells]
    among = trained if any(name in cells for cells in trained) else systems
    if name.startswith("model."):
        kinds = {cells.get("model.architecture") for cells in among if name in cells}
        among = [cells for cells in among if cells.get("model.architecture") in kinds]
    row = [cells.get(name, ABSENT) for cells in among]
    lost_choice = any(cell.is_automatic and not cell.is_known for cell in row)
    if lost_choice and not all(cell.is_automatic for cell in row):
        return True
    return len({cell.text for cell in row if cell.is_known}) > 1


def _over_models(models: list[dict[str, Cell]], directions: list[str | None]) -> dict[str, Cell]:
    """Merge the cells of a system's seeds or directions, listing all values where they differ."""
    merged = {}
    for name, cell in models[0].items():
        texts = [cells[name].text for cells in models]
        named = (f"{d}: {text}" if d else text for d, text in zip(directions, texts, strict=True))
        merged[name] = replace(cell, text=" / ".join(named)) if len(set(texts)) > 1 else cell
    return merged


def _training(run: Run, plan: Plan, histories: Histories) -> Iterator[tuple[str, str]]:
    if (train := plan.jobs[run.train]).stage != "train":  # an ensemble
        return
    real, synthetic, steps, checkpoint = _ALWAYS_SHOWN
    pairs: dict[str, list[Any]] = {real: [], synthetic: []}
    for key in training_shards(train):
        kind = synthetic if plan.jobs[key].stage == "synthesize" else real
        pairs[kind].append(histories[key].metrics.get("pairs"))
    for kind, counts in pairs.items():
        yield kind, count_text(None if None in counts else sum(counts))
    yield _TOO_LONG, count_text(histories[run.train].params.get("too_long_pairs"))
    yield steps, count_text(histories[run.train].steps)
    yield checkpoint, histories.checkpoint(run) or UNKNOWN


def _settings(run: Run, histories: Histories) -> Iterator[tuple[str, Cell]]:
    is_complete = histories[run.subwords].is_complete and histories[run.train].is_complete
    settings = histories.settings(run)
    settings.pop("direction", None)
    for name, value in settings.items():
        text = UNKNOWN if value == "auto" and not is_complete else str(value)
        yield name, Cell(text, is_automatic=run.params[name] == "auto")


def _data(run: Run, checksums: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the `data` settings from the configuration, since `Run.params` lacks most of them.

    A setting that names files is shown with a short hash of their content.
    """
    section = {k: v for k, v in run.config["data"].items() if k not in ("root", "checksums")}
    for place, value in pd.json_normalize(section).astype(object).iloc[0].items():
        values = value if isinstance(value, list) else [value]
        # With several directions, a setting has files for each.
        found = (text for name, text in checksums.items() if f"{name}.".startswith(f"{place}."))
        if digests := " ".join(found):
            digest = hashlib.sha256(digests.encode()).hexdigest() if " " in digests else digests
            yield f"data.{place}", f"{listing(map(file_name, values), 3)} ({digest[:8]})"
        elif value is not None and values:
            yield f"data.{place}", ", ".join(map(str, values))
