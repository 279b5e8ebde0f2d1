"""The languages, and the files that hold their text."""

import re
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from nmt.settings.section import Name, OneOrMore, Positive, Section

DEV = "dev"


def _check_sha256(digest: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", digest):
        raise ValueError("must be the 64 hexadecimal digits that `sha256sum` prints")
    return digest.lower()


File = Annotated[str, StringConstraints(min_length=1)]
Sha256 = Annotated[str, AfterValidator(_check_sha256)]


def is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


class Languages(Section):
    """A system may swap the two. It then reads the same data the other way round."""

    source: Name
    """Code of the language translated from, such as `en`."""
    target: Name
    """Code of the language translated into."""

    def swapped(self) -> "Languages":
        return Languages(source=self.target, target=self.source)


class Corpus(Section):
    """Two UTF-8 files with a sentence on each line, plain or compressed (gz, bz2, xz, zst)."""

    source: File
    """The source sentences."""
    target: File
    """Their translations, line by line."""
    weight: Positive = 1.0
    """Multiplies the loss of each pair."""


class EvaluationSet(Section):
    """Sentences to translate. They are never filtered."""

    source: File
    """The source sentences."""
    target: OneOrMore[File] = Field(default_factory=list)
    """One file of references, or a list. Dev needs one. A test set with none is translated and not
    scored, and a system with swapped languages passes it over."""


class Monolingual(Section):
    """Text without translations, for back-translation."""

    source: OneOrMore[File] = Field(default_factory=list)
    """Files in the source language."""
    target: OneOrMore[File] = Field(default_factory=list)
    """Files in the target language."""

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if not self.source and not self.target:
            raise ValueError("needs files under `source` or `target`")
        return self


class Data(Section):
    """A file is a path or an http(s) URL."""

    root: File = "."
    """Folder or URL at which relative files start. It starts at the configuration's folder."""
    checksums: dict[File, Sha256] = Field(default_factory=dict)
    """SHA-256 of each file, under its name as written. A URL needs one."""
    train: dict[Name, Corpus] = Field(min_length=1)
    """Parallel corpora by name."""
    dev: EvaluationSet
    """The set that selects the model."""
    test: dict[Name, EvaluationSet] = Field(default_factory=dict)
    """Test sets by name."""
    exclude: OneOrMore[Name] = Field(default_factory=lambda: [DEV])
    """Sets whose sentences are removed from all training text. A match on either side removes a
    pair, whatever its case, punctuation and spacing. List `dev` too, to keep excluding it."""
    monolingual: dict[Name, Monolingual] = Field(default_factory=dict)
    """Monolingual corpora by name."""

    @model_validator(mode="before")
    @classmethod
    def _name_a_lone_corpus(cls, given: Any) -> Any:
        """Read `test: {source: …}` as `test: {test: {source: …}}`."""
        if not isinstance(given, dict):
            return given
        named = dict(given)
        for part in ("train", "test", "monolingual"):
            entry = given.get(part)
            if isinstance(entry, dict) and any(
                isinstance(entry.get(side), str | list) for side in ("source", "target")
            ):
                if any(isinstance(value, dict) for value in entry.values()):
                    raise ValueError(f"`{part}` has named corpora, so this one needs a name too")
                named[part] = {part: entry}
        return named

    @model_validator(mode="after")
    def _check_sets(self) -> Self:
        if not self.dev.target:
            raise ValueError("`dev` needs a `target`, since it selects the model")
        if DEV in map(str.casefold, self.test):
            raise ValueError("a test set cannot be called `dev`. Give it another name")
        for name in self.exclude:
            if name not in self.evaluation_sets:
                known = ", ".join(self.evaluation_sets)
                raise ValueError(f"`exclude` names {name!r}, but the sets are: {known}")
        return self

    @property
    def evaluation_sets(self) -> dict[str, EvaluationSet]:
        return {DEV: self.dev, **self.test}

    def files(self) -> dict[tuple[str, ...], list[str]]:
        """The files of every side of every corpus, by their place in this section."""
        entries: dict[tuple[str, ...], Corpus | EvaluationSet | Monolingual] = {(DEV,): self.dev}
        for part in ("train", "test", "monolingual"):
            entries |= {(part, name): entry for name, entry in getattr(self, part).items()}
        return {
            (*place, side): [files] if isinstance(files, str) else files
            for place, entry in entries.items()
            for side, files in (("source", entry.source), ("target", entry.target))
        }

    def locate(self, file: str) -> str:
        """The full path or URL of a file as it is written."""
        if is_url(file):
            return file
        path = Path(file).expanduser()
        if is_url(self.root) and not path.is_absolute():
            return f"{self.root.rstrip('/')}/{quote(file)}"
        return str(Path(self.root) / path)
