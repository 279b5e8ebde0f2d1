"""Rewords pydantic's validation errors for the person who wrote the configuration."""

from difflib import get_close_matches
from typing import get_origin

from pydantic_core import ErrorDetails

from nmt.settings.document import Place
from nmt.settings.experiment import GlobalSettings
from nmt.settings.section import Section, sections_in
from nmt.settings.system import System


def explain(error: ErrorDetails, root: type[Section]) -> str:
    match error["type"]:
        case "extra_forbidden":
            return _explain_unknown(error["loc"], root)
        case "missing":
            return "is required"
        case "value_error":
            return str(error["ctx"]["error"])
        case "too_short" | "string_too_short":
            return "is empty"
        case "string_type" if isinstance(error["input"], list):
            return "takes one value, not a list"
        case "model_type" | "dict_type":
            return f"should hold `key: value` settings, not {error['input']!r}"
    wanted = error["msg"].removeprefix("Input ").removeprefix("String ").partition(", unable to")[0]
    return f"{wanted}, not {error['input']!r}"


def _explain_unknown(place: Place, root: type[Section]) -> str:
    *parents, key = map(str, place)
    section, steps = root, iter(parents)
    for step in steps:
        annotation = section.model_fields[step].annotation
        section = next(sections_in(annotation))
        if get_origin(annotation) is dict or step in ("phases", "dev"):
            next(steps, None)  # the name of a corpus, or a place in a list

    if ":" in key:
        return f"a colon needs a space after it, as in `{key.replace(':', ': ', 1)}`"
    known = list(section.model_fields)
    if section is System:
        if key in GlobalSettings.model_fields:
            return "applies to the whole experiment, so it belongs at the top of the file"
        known += GlobalSettings.model_fields
    elsewhere = [
        f"{name}.{key}"
        for name, field in System.model_fields.items()
        for other in sections_in(field.annotation)
        if key in other.model_fields
    ]
    # Flags and other toolkits spell `columns.source` as `source_column`.
    words = {word.removesuffix("s") for word in key.lower().replace("-", "_").split("_")}
    nested = [
        f"{name}.{inner}"
        for name, field in section.model_fields.items()
        for other in sections_in(field.annotation)
        for inner in other.model_fields
        if words == {word.removesuffix("s") for word in (name, *inner.split("_"))}
    ]
    nearest = (
        nested
        or get_close_matches(key.lower(), known, n=1, cutoff=0.8)
        or elsewhere
        or get_close_matches(key.lower(), known, n=1)
    )
    if nearest:
        return f"unknown setting. Did you mean `{nearest[0]}`?"
    return f"unknown setting. The settings allowed here are: {', '.join(known)}"
