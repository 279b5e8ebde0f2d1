"""Reads the configuration's YAML, and makes error messages that give the line of a setting."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from nmt.errors import UserError

Place = Sequence[str | int]
"""The keys and list positions that lead to a value."""

_MERGE = "tag:yaml.org,2002:merge"


class _Loader(yaml.SafeLoader):
    """A YAML loader that leaves scalars as strings, so that each setting parses its own value.

    YAML 1.1 would read `no` (Norwegian) as false and `010` as eight. Only null and numbers such as
    `1e6` are converted here. A key that occurs twice in a mapping is an error.
    """

    yaml_implicit_resolvers = {}  # noqa: RUF012

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE:
                if key.value in seen:
                    problem = f"`{key.value}` is set twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return node


_Loader.add_implicit_resolver(_MERGE, re.compile("<<$"), None)
_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("(~|null|Null|NULL|)$"), None)
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"\d+\.?\d*[eE]\+?\d$"), None)


class Document:
    """A configuration file: its `content`, and the line on which each setting stands."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            text = path.read_bytes()
            self._tree = yaml.compose(text, _Loader)
            content = yaml.load(text, _Loader)
        except OSError as error:
            raise UserError(f"Cannot read the configuration {path}: {error.strerror}.") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            is_bare = re.search(
                rb": +[^\s\"']*\{(source|target)\}", b"".join(text.split(b"\n")[line - 1 : line])
            )
            advice = " Put quotes around a path that has {source} or {target}." if is_bare else ""
            raise UserError(
                f"{path}, line {line}: not valid YAML: {error.problem}.{advice}"
            ) from None
        except yaml.YAMLError:
            raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        if not isinstance(content, dict):
            raise UserError(f"{path} must hold settings, at least `languages` and `data`.")
        self.content: dict[str, Any] = content

    def describe(self, place: Place, problem: str) -> str:
        """A message such as `my.yaml, line 7: training.epochs: must be a number.`"""
        node, line = self._tree, ""
        for step in place:
            entries = node.value if isinstance(node, yaml.MappingNode) else []
            for key, value in entries:
                if key.value == step:
                    node, line = value, f", line {key.start_mark.line + 1}"
                    break
        setting = ".".join(step for step in place if isinstance(step, str) and step != "[key]")
        end = "" if problem.endswith("?") else "."
        return ": ".join(filter(None, [f"{self.path}{line}", setting, problem])) + end

    def error(self, place: Place, problem: str) -> UserError:
        return UserError(self.describe(place, problem))
