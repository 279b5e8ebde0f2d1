"""Finds the part of the configuration reference that `nmt settings NAME` asks for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from nmt.errors import UserError
from nmt.settings.corpora import AnyCorpus
from nmt.settings.experiment import GlobalSettings
from nmt.settings.reference import ANY_CORPUS, Chapter, Setting, chapters_of, path_of_section
from nmt.settings.section import Section, sections_in
from nmt.settings.system import System


@dataclass(frozen=True)
class _Field:
    """A setting or subsection of `section`. Its `path` is as in `data.train.<name>.path`."""

    section: type[Section]
    path: str

    @property
    def short_path(self) -> str:
        return self.path.replace(".<name>", "")

    def matches(self, name: str) -> bool:
        """Whether `name` is this field's full name, with or without the name of a corpus."""
        return bool(re.fullmatch(re.escape(self.path).replace(r"\.<name>", r"(\..+)?"), name))

    def entries(self) -> Iterator[Chapter | Setting]:
        field = self.section.model_fields[self.path.rpartition(".")[2]]
        if field.description:
            yield Setting.of(self.section, self.path)
        for inner in sections_in(field.annotation):
            yield from chapters_of(inner, path_of_section(self.path, field))
            if issubclass(inner, AnyCorpus):
                yield from chapters_of(AnyCorpus, ANY_CORPUS)


def look_up(name: str) -> list[Chapter | Setting]:
    """The reference's entries for the section or setting `name`.

    `name` is a full name such as `training.epochs`, which may start with `systems.<name>.` as it
    does in error messages. It may also be just the end of one, such as `epochs`, and every setting
    with that ending is then returned.
    """
    fields = [*_fields(GlobalSettings, ""), *_fields(System, "")]
    # A system's name may contain dots, so each place where it could end is tried.
    parts = name.split(".")
    starts = range(2, len(parts)) if parts[0] == "systems" else ()
    for wanted in (name, *(".".join(parts[start:]) for start in starts)):
        # `data.train.*.align.min_score` must not be read as a corpus called `*.align`.
        if exact := [field for field in fields if field.matches(wanted)]:
            return [*max(exact, key=lambda field: len(field.path)).entries()]
    if endings := [field for field in fields if field.short_path.endswith(f".{name}")]:
        return [entry for field in endings for entry in field.entries()]
    raise UserError(f"There is no setting `{name}`. {_suggestion(name, fields)}")


def _fields(section: type[Section], prefix: str) -> Iterator[_Field]:
    for name, field in section.model_fields.items():
        yield _Field(section, prefix + name)
        for inner in sections_in(field.annotation):
            yield from _fields(inner, f"{path_of_section(prefix + name, field)}.")


def _suggestion(name: str, fields: list[_Field]) -> str:
    """Suggest a similar full name, or else a setting in any section with a similar last part."""
    wanted = name.lower().replace("-", "_")
    paths = sorted((field.short_path for field in fields), key=lambda path: path.count("."))
    by_last_part = {path.rpartition(".")[2]: path for path in reversed(paths)}
    last_parts = get_close_matches(wanted.rpartition(".")[2], by_last_part, n=1, cutoff=0.7)
    nearest = get_close_matches(wanted, paths, n=1, cutoff=0.85)
    nearest += [by_last_part[part] for part in last_parts]
    if nearest:
        return f"Did you mean `{nearest[0]}`?"
    return f"The top-level names are: {', '.join(path for path in paths if '.' not in path)}."
