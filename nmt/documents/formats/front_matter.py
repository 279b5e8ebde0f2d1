"""The YAML or TOML front matter at the top of a Markdown file.

Only values meant for readers, such as the title and description, are translated. Keys and other
values, such as a slug or a layout, are left unchanged.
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
_TRANSLATED_KEYS = re.compile(
    r"(?:\w*[_-]|link|sub)?(?:title|description|summary|excerpt|abstract|caption|tagline)|sidebar_label",
    re.IGNORECASE,
)
_KEY_AND_VALUE = yaml.ScalarToken, yaml.ValueToken, yaml.ScalarToken
_TOML_STRING = re.compile(
    r"""^[ \t]*([\w-]+)[ \t]*=[ \t]*("(?:[^"\\\n]|\\.)+"|'[^'\n]+')""", re.MULTILINE
)


def front_matter(text: str) -> tuple[Template, int]:
    """Return the front matter's template and its length in characters, or 0 if there is none."""
    if not (block := _BLOCK.match(text)):
        return [], 0
    try:
        values = list((_yaml_values if block[1] == "---" else _toml_values)(block[2]))
    # Front matter that does not parse may contain template syntax, so leave it untranslated.
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        values = []
    template: Template = [text[: block.start(2)]]
    position, line = 0, 2
    for key, value, start, end in values:
        if _TRANSLATED_KEYS.fullmatch(key):
            original = block[2][start:end].rstrip()
            line += block[2].count("\n", position, start)
            segment = Segment([value.strip()], f"line {line}")
            template += block[2][position:start], Slot(original, [segment], _quoted)
            position, line = start + len(original), line + original.count("\n")
    return [*template, text[block.start(2) + position : block.end()]], block.end()


def _yaml_values(text: str) -> Iterator[tuple[str, str, int, int]]:
    """Yield the key, value, start offset and end offset of each string value."""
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
    """Quote the text as a JSON string, which is also valid in YAML and TOML."""
    return json.dumps(written(pieces), ensure_ascii=False)
