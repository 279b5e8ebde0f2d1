"""Decides which corpora and sets are used in each direction, and with which files.

A corpus "serves" a direction if it is used for it. By default, it serves each direction whose files
exist once `{source}` and `{target}` in its paths are filled in. Its own `languages` can limit that.
The path of a file that holds both sides may not show its languages. Such a file is listed here for
every direction, and the planner then looks inside it.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, TypeVar

from nmt.direction import SIDES, Direction
from nmt.settings.corpora import AnyCorpus, Columns, EvaluationSet, Monolingual, Parallel
from nmt.settings.corpus_ids import order_in
from nmt.settings.data import DEV, Data
from nmt.settings.locations import is_url

C = TypeVar("C", bound=AnyCorpus)
P = TypeVar("P", bound=Parallel)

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
    # Whether a test set is held out is decided from the whole of `data`. Otherwise a direction that
    # none of the given test sets serves would hold out one of its own.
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
    # A corpus with only one possible direction always serves it. If one of its files is missing,
    # `checks.check_data` reports that.
    if len(directions_of(entry, scope)) == 1:
        return filled
    if isinstance(filled, Monolingual):
        sides = {side: [f for f in getattr(filled, side) if _exists(data, f)] for side in SIDES}
        return filled.model_copy(update=sides) if any(sides.values()) else None
    if _is_intended_for(data, entry, direction) or not _placeholders(files_of(entry)):
        return filled
    # Files such as train.en-de.* also serve de-en, unless that direction has its own.
    other = fill(entry, direction.opposite)
    is_pair = isinstance(other, Parallel) and (other.path or other.target)
    if is_pair and _names_both(entry) and all(_exists(data, file) for file in files_of(other)):
        return _swapped(other)  # type: ignore[type-var]
    return None


def possible_files(data: Data, scope: Sequence[Direction]) -> list[list[list[list[str]]]]:
    """The paths of all local files that the corpora and sets might read, existing or not.

    The result is indexed as [corpus][direction][alternative][file]. The alternatives are the sets
    of files that could serve a direction, the preferred one first. Each monolingual file counts as
    a corpus of its own.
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
    """The sides of a corpus, `source` or `target`, whose language cannot be determined.

    For example, the source is such a side if the corpus may serve several source languages, one of
    its source paths lacks `{source}`, and its source column and sheet lack that too.
    """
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
        return value and direction.fill(value)

    changes = {name: filled(getattr(entry, name)) for name in _FILE_SETTINGS if name in vars(entry)}
    columns = Columns(**{name: filled(value) for name, value in entry.columns})
    return entry.model_copy(update=changes | {"columns": columns, "sheet": filled(entry.sheet)})


def _is_intended_for(data: Data, entry: AnyCorpus, direction: Direction) -> bool:
    """Whether the corpus is intended for this direction: either all its files exist, or one that
    belongs to this direction alone does.

    For Spanish to Aymara, `train.es` may be shared with other directions, but `aym/train.es` is
    not. If the latter exists, a missing `aym/train.aym` is an error and not a reason to skip the
    corpus.
    """
    written = files_of(entry)
    found = [_exists(data, file) for file in files_of(fill(entry, direction))]
    specific = (_placeholders([file]) == _placeholders(written) for file in written)
    return all(found) or any(compress(found, specific))


def _names_both(entry: AnyCorpus) -> bool:
    return _placeholders(files_of(entry)) == set(SIDES)


def _swapped(entry: P) -> P:
    """The corpus with its sides swapped. The first of several references becomes the source."""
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
    """Whether a file, or a match of a glob, exists. A URL counts if it has a checksum."""
    file = data.matches([written])[0].file
    location = data.locate(file)
    return file in data.checksums if is_url(location) else Path(location).exists()
