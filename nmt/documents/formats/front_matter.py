"""The YAML or TOML at the top of a Markdown file.

Keys stay, and so do values such as a slug or a layout, which programs read. A title and a
description are translated.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import yaml

from nmt.documents.codes import Piece
from nmt.documents.segments import Segment
from nmt.documents.templates import Slot, Template, written

_BLOCK = re.compile(
    r"(---|\+\+\+)[ \t]*\n(?=\s*(?:#.*\n\s*)*+[^\s:=][^\n:=]*+[:=])"
    r"((?:.*\n)*?)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
_READABLE = re.compile(
    r"(?:\w*[_-]|link|sub)?(?:title|description|summary|excerpt|abstract|caption|tagline)|sidebar_label",
    re.IGNORECASE,
)
_KEY_AND_VALUE = yaml.ScalarToken, yaml.ValueToken, yaml.ScalarToken
_TOML_STRING = re.compile(
    r"""^[ \t]*([\w-]+)[ \t]*=[ \t]*("(?:[^"\\\n]|\\.)+"|'[^'\n]+')""", re.MULTILINE
)


def front_matter(text: str) -> tuple[Template, int]:
    """The template of the front matter, and its length, which is 0 if there is none."""
    if not (block := _BLOCK.match(text)):
        return [], 0
    try:
        values = list((_yaml_values if block[1] == "---" else _toml_values)(block[2]))
    except (yaml.YAMLError, tomllib.TOMLDecodeError):  # a template language's, perhaps
        values = []
    template: Template = [text[: block.start(2)]]
    position, line = 0, 2
    for key, value, start, end in values:
        if _READABLE.fullmatch(key):
            original = block[2][start:end].rstrip()
            line += block[2].count("\n", position, start)
            segment = Segment([value.strip()], f"line {line}")
            template += block[2][position:start], Slot(original, [segment], _quoted)
            position, line = start + len(original), line + original.count("\n")
    return [*template, text[block.start(2) + position : block.end()]], block.end()


def _yaml_values(text: str) -> Iterator[tuple[str, str, int, int]]:
    """Each key that has a string, that string, and where it starts and ends."""
    found: list[Any] = list(yaml.scan(text))
    for key, colon, value in zip(found, found[1:], found[2:], strict=False):
        if (type(key), type(colon), type(value)) != _KEY_AND_VALUE:
            continue
        if not (value.plain and value.value.lower() in ("true", "false", "null", "yes", "no")):
            yield key.value, value.value, value.start_mark.index, value.end_mark.index


def _toml_values(text: str) -> Iterator[tuple[str, str, int, int]]:
    for found in _TOML_STRING.finditer(text):
        yield found[1], tomllib.loads(f"value = {found[2]}")["value"], *found.span(2)


def _quoted(pieces: list[Piece]) -> str:
    """A string of JSON is one of YAML and of TOML too."""
    return json.dumps(written(pieces), ensure_ascii=False)
