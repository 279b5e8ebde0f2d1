"""Deciding whether a translator has confirmed a segment of an XLIFF or TMX file.

The decision uses XLIFF's standard attributes, or those of Trados, memoQ and Phrase. A target with
no such attribute counts as confirmed, since many tools write none.
"""

import re

from nmt.corpus.formats.markup import Element
from nmt.corpus.formats.units import UNCONFIRMED_REASONS

UNCONFIRMED, MACHINE_MADE, REJECTED = UNCONFIRMED_REASONS

# Keywords to look for in state, qualifier and origin attributes, including custom `x-…` values.
_WORDS = {
    REJECTED: {"rejected"},
    MACHINE_MADE: {"mt", "nmt", "machine"},
    UNCONFIRMED: {"new", "initial", "needs", "draft", "fuzzy", "suggestion", "unconfirmed"},
}
_REVIEWED = ("final", "signed-off", "reviewed")
_MEMOQ = {
    **dict.fromkeys(("ManuallyConfirmed", "Reviewer1Confirmed", "Proofread")),
    **dict.fromkeys(("NotStarted", "Edited", "PartiallyEdited"), UNCONFIRMED),
    **dict.fromkeys(("PreTranslated", "AssembledFromFragments"), UNCONFIRMED),
    "MachineTranslated": MACHINE_MADE,
    "Rejected": REJECTED,
}


def doubt_about(unit: Element, marked: Element | None, trados: Element | None) -> str | None:
    """Return which of `UNCONFIRMED_REASONS` applies to an XLIFF target, or None if none does.

    `marked` is the element with the standard `state` attribute: <target> in 1.2, and <segment> in
    2.x. `trados` is the segment's <sdl:seg>. A tool's own attribute takes precedence, because tools
    do not update the standard ones.
    """
    own = {name.rpartition("}")[2]: value for name, value in unit.items() if "}" in name}
    if trados is not None:
        level = trados.get("conf", "")
        if level.startswith(("Translated", "Approved")):
            return None
        return _named_in(level, trados.get("origin")) or UNCONFIRMED
    if own.get("status") in _MEMOQ:
        return _MEMOQ[own["status"]]
    if "confirmed" in own:  # Phrase, formerly Memsource
        is_confirmed = own["confirmed"] not in ("0", "false")
        return None if is_confirmed else _named_in(own.get("trans-origin")) or UNCONFIRMED

    marks = {} if marked is None else marked.attrib
    state, approved = marks.get("state"), unit.get("approved")
    doubt = _named_in(state, marks.get("state-qualifier"), marks.get("subState"))
    if state in _REVIEWED or (approved == "yes" and not _named_in(state)):
        return REJECTED if doubt == REJECTED else None  # after review, `mt` only records the origin
    return doubt or (UNCONFIRMED if approved == "no" and not state else None)


def doubt_about_tmx(unit: Element) -> str | None:
    """Like `doubt_about`, for a TMX <tu>. TMX has no standard states, so tools' marks are used."""
    for prop in unit.iterchildren("{*}prop"):
        if prop.get("type") == "x-ConfirmationLevel":  # Trados
            return _named_in(prop.text)
    # By convention, a unit that a machine wrote and nobody edited has the author `MT!`.
    return MACHINE_MADE if (unit.get("changeid") or unit.get("creationid")) == "MT!" else None


def trados_segments(unit: Element) -> dict[object, Element]:
    """The <sdl:seg> elements of a unit, by the `mid` of their segments."""
    found = unit.iterfind("{*}seg-defs/{*}seg")
    return {segment.get("id", "").replace(" ", "_x0020_"): segment for segment in found}


def _named_in(*values: str | None) -> str | None:
    text = " ".join(filter(None, values))
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)}
    return next((doubt for doubt, named in _WORDS.items() if words & named), None)
