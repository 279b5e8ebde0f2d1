"""Finding a table's columns by their headings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nmt.corpus.formats.units import Request, Unit
from nmt.errors import UserError, listing
from nmt.text.languages import fitting, language_of

# Headings that say what a column is for, and not its language.
_SOURCE = ("source", "src", "input", "original", "msgid", "mr")
_TARGET = ("target", "tgt", "trg", "translation", "reference", "references", "ref", "msgstr")
_OUTPUT = ("output", "hypothesis", "hyp", "prediction")
_EITHER = ("text", "sentence", "segment")
_FILLER = "|".join((*_SOURCE[:-1], *_TARGET, *_EITHER))
_AROUND_LANGUAGE = re.compile(rf"^(?:{_FILLER})[\W_]+(.+?)\)?$|^(.+?)[\W_]+(?:{_FILLER})\)?$", re.I)


@dataclass(frozen=True)
class Layout:
    """Positions of columns, from 0."""

    source: int | None
    targets: tuple[int, ...]
    weight: int | None = None

    @property
    def texts(self) -> tuple[int, ...]:
        return self.targets if self.source is None else (self.source, *self.targets)

    @property
    def width(self) -> int:
        """The cells that a row must have."""
        return max(*self.texts, self.weight or 0) + 1

    def unit(self, cells: Sequence[str]) -> Unit:
        return Unit(
            "" if self.source is None else cells[self.source],
            tuple(cells[i] for i in self.targets),
            None if self.weight is None else cells[self.weight],
        )


def find_layout(cells: Sequence[str], request: Request, where: str) -> Layout | None:
    """The columns, if these cells are a header that has all of them."""
    headings, named = [" ".join(cell.split()) for cell in cells], request.how.columns
    source = _by_name(headings, named.source, where)
    targets = [i for name in named.target or () for i in _by_name(headings, name, where)]
    weight = _by_name(headings, named.weight, where)
    by_role = not languages_in(headings)

    if request.source and not named.source:
        source = _by_language(headings, request.source, request.target, targets, where)
    if request.target and not named.target:
        targets = _by_language(headings, request.target, request.source, source, where)
    lone = () if request.source and request.target else _EITHER
    if not source and not named.source and (by_role or not request.source):
        source = _by_role(headings, (*_SOURCE, *(lone if request.source else ())))[:1]
    if request.target and not targets and not named.target and by_role:
        targets = _by_role(headings, _TARGET) or _by_role(headings, (*_OUTPUT, *lone))
    if request.source and targets and not source and not named.source and by_role:
        source = _by_role(headings, _EITHER)[:1]

    missing = (
        (request.source and not source)
        or (request.target and len(targets) < len(named.target or "1"))
        or (named.weight and not weight)
    )
    if missing or (request.source and request.target and source[0] in targets):
        return None
    if not request.source and set(source) & set(targets):
        source = []
    return Layout(
        next(iter(source), None), tuple(targets) * bool(request.target), next(iter(weight), None)
    )


def languages_in(headings: Sequence[str]) -> list[str]:
    """Those that are surely languages. Most words of three letters are some language's code."""
    return [
        heading
        for heading in headings
        if heading.casefold() not in ("id", "no", *_SOURCE)
        and len(getattr(language_of(_label(heading)), "language", "...")) == 2
    ]


def looks_like_header(cells: Sequence[str], request: Request) -> bool:
    headings = [" ".join(cell.split()) for cell in cells if cell.strip()]
    wanted = filter(None, (request.source, request.target))
    return (
        any(fitting(language, map(_label, headings)) for language in wanted)
        or len({language_of(_label(heading)) for heading in languages_in(headings)}) > 1
        or len(_by_role(headings, ("id", *_SOURCE, *_TARGET, *_OUTPUT, *_EITHER))) > 1
    )


def no_such_columns(where: str, headings: Sequence[str], request: Request) -> UserError:
    named = request.how.columns
    wanted = [request.source and (named.source or request.source)]
    wanted += [*(named.target or [request.target] if request.target else ()), named.weight]
    return UserError(
        f"{where}: found no columns for {' and '.join(filter(None, wanted))} among: "
        f"{listing(headings)}. Check the languages, or give headings or numbers in `columns`."
    )


def _label(heading: str) -> str:
    """`de` of `text_de` or `Target (de)`."""
    found = _AROUND_LANGUAGE.match(heading) if len(heading) < 60 else None
    return found[1] or found[2] if found else heading


def _by_name(headings: list[str], name: str | None, where: str) -> list[int]:
    if name is None:
        return []
    found = [i for i, heading in enumerate(headings) if heading.casefold() == name.casefold()]
    if len(found) > 1:
        raise UserError(f"{where}: several columns are called {name}. Give a number in `columns`.")
    if not found and name.isdecimal() and 1 <= int(name) <= len(headings):
        return [int(name) - 1]
    return found


def _by_language(
    headings: list[str], language: str, other: str | None, taken: list[int], where: str
) -> list[int]:
    labels = {i: _label(heading) for i, heading in enumerate(headings) if i not in taken}
    if other and (theirs := language_of(other)) != language_of(language):  # en-GB is not en's too
        labels = {
            i: label for i, label in labels.items() if language_of(label) != theirs or not theirs
        }
    fits = fitting(language, labels.values())
    found = [i for i, label in labels.items() if label in fits]
    if len(found) > 1:
        raise UserError(
            f"{where}: the columns {listing(headings[i] for i in found)} all fit {language}. "
            "Add the region to the language, or choose in `columns`."
        )
    return found


def _by_role(headings: list[str], roles: Sequence[str]) -> list[int]:
    """With `Source text`, and the numbered references `ref1` and `ref_2`."""
    pattern = re.compile(rf"({'|'.join(roles)})([ _-]?(text|sentence|segment|\d+))?", re.I)
    return [i for i, heading in enumerate(headings) if pattern.fullmatch(heading)]
