"""Which corpora and sets serve which direction, and with which files.

A corpus serves the directions for which its files exist once `{source}` and `{target}` in their
paths are filled in, unless it names its own `languages`. A file that holds both sides may not say
in its path which languages those are. It is listed for every direction here, and the planner looks
inside it.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, TypeVar

from nmt.direction import Direction
from nmt.settings.corpora import AnyCorpus, Columns, EvaluationSet, Monolingual, Parallel
from nmt.settings.corpus_ids import order_in
from nmt.settings.data import DEV, Data
from nmt.settings.locations import is_url

C = TypeVar("C", bound=AnyCorpus)
P = TypeVar("P", bound=Parallel)

SIDES = ("source", "target")
_PLACEHOLDER = re.compile(r"\{(source|target)\}")
_FILE_SETTINGS = ("path", *SIDES, "weights")


def data_for(data: Data, direction: Direction, scope: Sequence[Direction]) -> Data:
    """The part of `data` that serves one direction, with its placeholders filled in.

    `scope` is all the directions in which the experiment reads data.
    """

    def served(entries: dict[str, C]) -> dict[str, C]:
        found = {name: entry_for(data, e, direction, scope) for name, e in entries.items()}
        return {name: entry for name, entry in found.items() if entry}

    train = served(data.train)
    dev = data.dev and [*filter(None, (entry_for(data, e, direction, scope) for e in data.dev))]
    # Whether a test set is held out follows from what is written, and so is the same for all.
    split = data.split if "test" in data.held_out else data.split.model_copy(update={"test": 0})
    return data.model_copy(
        update={
            "train": train,
            DEV: dev,
            "test": served(data.test),
            "monolingual": served(data.monolingual),
            "split": split,
        }
    )


def entry_for(data: Data, entry: C, direction: Direction, scope: Sequence[Direction]) -> C | None:
    """A corpus or set as one direction reads it, or None if it does not serve that direction."""
    if direction not in directions_of(entry, scope):
        return None
    filled = fill(entry, direction)
    if len(directions_of(entry, scope)) == 1:  # so a missing file is an error, which is named later
        return filled
    if isinstance(filled, Monolingual):
        sides = {side: [f for f in getattr(filled, side) if _exists(data, f)] for side in SIDES}
        return filled.model_copy(update=sides) if any(sides.values()) else None
    if _is_meant(data, entry, direction) or not _placeholders(files_of(entry)):
        return filled
    # The files train.en-de.* serve de-en too, unless that has its own.
    other = fill(entry, direction.opposite)
    is_pair = isinstance(other, Parallel) and (other.path or other.target)
    if is_pair and _names_both(entry) and all(_exists(data, file) for file in files_of(other)):
        return _turned(other)  # type: ignore[type-var]
    return None


def possible_files(data: Data, scope: Sequence[Direction]) -> list[list[list[list[str]]]]:
    """The local files that the corpora and sets would read if those files existed.

    The nesting is: each corpus, each of its directions, the ways to serve that direction with the
    preferred one first, and the files. Each monolingual file counts as a corpus of its own.
    """

    def paths(entry: AnyCorpus, direction: Direction) -> list[str]:
        filled = fill(entry, direction)
        written = [*files_of(filled), *filter(None, [getattr(filled, "weights", None)])]
        located = (data.locate(match.file) for match in data.matches(written))
        return [file for file in located if not is_url(file)]

    corpora = []
    for entry in data.entries().values():
        directions = directions_of(entry, scope)
        if isinstance(entry, Monolingual):
            empty: dict[str, list[str]] = {side: [] for side in SIDES}
            lone = [entry.model_copy(update=empty | {"source": [f]}) for f in files_of(entry)]
            corpora += [[[paths(part, d)] for d in directions] for part in lone]
        else:
            turns = len(directions) > 1 and _names_both(entry)
            ways = [[d, d.opposite] if turns else [d] for d in directions]
            corpora.append([[paths(entry, d) for d in way] for way in ways])
    return corpora


def directions_of(entry: AnyCorpus, scope: Sequence[Direction]) -> list[Direction]:
    """The directions that a corpus or set may serve."""
    name = getattr(entry, "mtdata", None)
    fitting = (d for d in scope if not name or order_in(name, d))
    return [d for d in fitting if not entry.languages or d in entry.languages.directions]


def unnamed_sides(entry: AnyCorpus, scope: Sequence[Direction]) -> list[str]:
    """The sides that could be in several languages, where no path or column says which."""
    directions, shared = directions_of(entry, scope), getattr(entry, "path", [])
    in_table = {
        side: _placeholders([str(getattr(entry.columns, side)), str(entry.sheet)]) for side in SIDES
    }
    return [
        side
        for side in SIDES
        if side not in in_table[side]
        and len({getattr(direction, side) for direction in directions}) > 1
        and any(side not in _placeholders([file]) for file in shared or getattr(entry, side))
    ]


def fill(entry: C, direction: Direction) -> C:
    """Put a direction's languages in place of `{source}` and `{target}`."""

    def filled(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(filled, value)]
        return value and _PLACEHOLDER.sub(lambda found: getattr(direction, found[1]), value)

    changes = {name: filled(getattr(entry, name)) for name in _FILE_SETTINGS if name in vars(entry)}
    columns = Columns(**{name: filled(value) for name, value in entry.columns})
    return entry.model_copy(update=changes | {"columns": columns, "sheet": filled(entry.sheet)})


def _is_meant(data: Data, entry: AnyCorpus, direction: Direction) -> bool:
    """Whether a file exists that is there for this direction alone, or else all files do.

    `train.es` says nothing about whether there is a `train.aym`. But `aym/train.es` does, so with
    that file a missing `aym/train.aym` is an error, and no reason to pass the corpus over.
    """
    written = files_of(entry)
    found = [_exists(data, file) for file in files_of(fill(entry, direction))]
    specific = (_placeholders([file]) == _placeholders(written) for file in written)
    return all(found) or any(compress(found, specific))


def _names_both(entry: AnyCorpus) -> bool:
    return _placeholders(files_of(entry)) == set(SIDES)


def _turned(entry: P) -> P:
    """The same files, read the other way round. The first of several references is the source."""
    source, target = entry.columns.source, entry.columns.target
    columns = {"source": target and target[0], "target": source and [source]}
    has_references = isinstance(entry, EvaluationSet) and len(entry.source) == 1
    return entry.model_copy(
        update={
            "source": entry.target[:1] if has_references else entry.target,
            "target": entry.source,
            "columns": entry.columns.model_copy(update=columns),
        }
    )


def files_of(entry: AnyCorpus) -> list[str]:
    return [file for name in ("path", *SIDES) for file in getattr(entry, name, ())]


def _placeholders(files: Iterable[str]) -> set[str]:
    return {side for file in files for side in _PLACEHOLDER.findall(file)}


def _exists(data: Data, written: str) -> bool:
    """A URL counts as existing if it has a checksum."""
    file = data.matches([written])[0].file
    location = data.locate(file)
    return file in data.checksums if is_url(location) else Path(location).exists()
