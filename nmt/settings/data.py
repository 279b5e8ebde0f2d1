"""The `data` section, which lists the training corpora, the dev and test sets, and their files."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote

from pydantic import AfterValidator, Field, field_serializer, model_validator

from nmt.settings.corpora import AnyCorpus, Corpus, EvaluationSet, File, Monolingual, Parallel
from nmt.settings.locations import Location, check_counterparts, expand, is_url
from nmt.settings.pairing import Pairing, documents_at, pair_documents
from nmt.settings.section import Auto, Count, Name, OneOrMore, Section

DEV, TEST = "dev", "test"
_NESTED = ("columns", "languages", "align")  # the settings of a corpus that are sections


def _check_sha256(digest: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", digest):
        raise ValueError("must be the 64 hexadecimal digits that `sha256sum` prints")
    return digest.lower()


Sha256 = Annotated[str, AfterValidator(_check_sha256)]


class Split(Section):
    """If `data.dev` is not given, a dev set and perhaps a test set are held out of the training
    data before it is cleaned. A held-out source sentence is removed from training entirely, and all
    its translations become its references. From a corpus with `align`, whole documents are held
    out, so a set may be larger than requested."""

    dev: Auto[Count] = None
    """Number of source sentences in the dev set. `auto` is one for every 20 pairs, up to 2,000."""
    test: Auto[Annotated[int, Field(ge=0)]] = None
    """Number of source sentences to hold out as a test set, which is named `test`. `auto` is the
    same number as for the dev set, or 0 if `data.test` lists a set."""
    seed: Annotated[int, Field(ge=0)] = 1
    """Random seed that chooses the held-out sentences."""
    corpora: Auto[OneOrMore[Name]] = None
    """Names of the training corpora to hold sentences out of. `auto` is the corpora that every
    system has."""


class Data(Section):
    """The training corpora, and the dev and test sets. A file is given as a path, a glob or an
    http(s) URL, and may be compressed (gz, bz2, xz, zst). A path may lead into a tar or zip
    archive, as in `wmt.tgz/dev/news.en`. See [Your data](data.md)."""

    root: File = "."
    """The folder or URL that the corpora's paths are relative to. It is itself relative to the
    configuration file's folder."""
    checksums: dict[File, Sha256] = Field(default_factory=dict)
    """SHA-256 checksums, keyed by the name of the file or archive exactly as the corpus spells it.
    Every URL needs one. An `mtdata` corpus may have one, keyed by its ID."""
    train: dict[Name, Corpus] = Field(default_factory=dict)
    """Parallel training corpora, by name. Required unless no system trains."""
    dev: OneOrMore[EvaluationSet] | None = None
    """The dev (validation) set, which is used for validation and to select the best checkpoint. For
    several directions, this may be a list of sets that each have their own `languages`."""
    test: dict[Name, EvaluationSet] = Field(default_factory=dict)
    """Test sets by name."""
    split: Split = Split()
    exclude: OneOrMore[Name] = Field(default_factory=lambda: [DEV])
    """Names of the dev and test sets whose sentences are removed from all training text. A pair is
    removed if either side matches, ignoring case, punctuation and spacing. A list replaces the
    default, so include `dev` in it."""
    monolingual: dict[Name, Monolingual] = Field(default_factory=dict)
    """Monolingual corpora by name."""

    @model_validator(mode="before")
    @classmethod
    def _name_a_lone_corpus(cls, given: Any) -> Any:
        """Expand the short ways to write a corpus.

        A single corpus needs no name: `test: {source: …}` is `test: {test: {source: …}}`. A file
        name in place of a corpus is that corpus's `path`.
        """
        if not isinstance(given, dict):
            return given
        named = {k: _as_path(v) if k in ("train", DEV, TEST) else v for k, v in given.items()}
        for part in ("train", TEST, "monolingual"):
            if not isinstance(entry := named.get(part), dict):
                continue
            if _is_one_corpus(entry):
                if any(isinstance(v, dict) for key, v in entry.items() if key not in _NESTED):
                    raise ValueError(f"`{part}` has named corpora, so this one needs a name too")
                named[part] = {part: entry}
            elif part != "monolingual":
                named[part] = {name: _as_path(corpus) for name, corpus in entry.items()}
        return named

    @field_serializer(DEV, mode="wrap")
    def _dump_a_lone_dev(self, sets: Any, dump: Callable[[Any], Any]) -> Any:
        return dump(sets)[0] if sets and len(sets) == 1 else dump(sets)

    def unused(self) -> dict[str, str]:
        return {"split": "when `dev` is given"} if self.dev else {}

    @model_validator(mode="after")
    def _check_sets(self) -> Self:
        if self.dev == []:
            raise ValueError("`dev` is empty. Give a set, or leave the setting out")
        if not all(entry.has_references for entry in self.dev or ()):
            raise ValueError(
                "`dev` needs a `target`, since its references are used to select the best "
                "checkpoint"
            )
        for name in self.split.corpora or ():
            if name not in self.train:
                raise ValueError(f"`split.corpora` names {name!r}, which `train` does not have")
        taken = {DEV, *self.held_out}
        if clash := next((name for name in self.test if name.casefold() in taken), None):
            raise ValueError(f"a test set cannot be called `{clash}`. Give it another name")
        known = [*self.held_out, *self.evaluation_sets]
        if not (self.train or any(entry.has_references for entry in self.evaluation_sets.values())):
            raise ValueError("needs `train`, or else a dev or test set with references")
        for name in self.exclude if self.train else ():
            if name not in known:
                raise ValueError(f"`exclude` names {name!r}, but the sets are: {', '.join(known)}")
        if len({corpus.ratio is None for corpus in self.train.values()}) > 1:
            raise ValueError("only some corpora of `train` have a `ratio`. Give one to each")
        return self

    @property
    def evaluation_sets(self) -> dict[str, EvaluationSet]:
        """The dev and test sets that the user gives, by name."""
        return ({DEV: self.dev[0]} if self.dev else {}) | self.test

    @property
    def held_out(self) -> list[str]:
        """The names of the sets that are held out of the training data."""
        if self.dev is not None or not self.split_corpora:
            return []
        with_test = not self.test if self.split.test is None else self.split.test > 0
        return [DEV, TEST] if with_test else [DEV]

    @property
    def split_corpora(self) -> list[str]:
        """The names of the corpora from which sets are held out."""
        return [name for name in self.split.corpora or self.train if name in self.train]

    @property
    def excluded(self) -> list[str]:
        return sorted({*self.exclude, *self.held_out})

    def entries(self) -> dict[tuple[str, ...], AnyCorpus]:
        """Every corpus and set, keyed by its path of settings, such as `("train", "news")`."""
        entries: dict[tuple[str, ...], AnyCorpus] = {
            (DEV, str(number)) if number > 1 else (DEV,): entry
            for number, entry in enumerate(self.dev or (), 1)
        }
        for part in ("train", TEST, "monolingual"):
            entries |= {(part, name): entry for name, entry in getattr(self, part).items()}
        return entries

    def files(self) -> dict[tuple[str, ...], list[Location]]:
        """The files of every corpus, keyed by the path of the setting that names them."""
        return {
            (*place, key): self._files(entry, [written] if isinstance(written, str) else written)
            for place, entry in self.entries().items()
            for key in ("path", "source", "target", "weights")
            if (written := getattr(entry, key, None))
        }

    def _files(self, entry: AnyCorpus, written: list[str]) -> list[Location]:
        if not (isinstance(entry, Corpus) and entry.align):
            return self.matches(written)
        root = Path(self.root)
        return [file for one in written for _, file in documents_at(one, root, self.matches)]

    def documents(self, corpus: Corpus) -> Pairing:
        """Pair each source document of a corpus that has `align` with its translation."""
        return pair_documents(corpus.source, corpus.target, Path(self.root), self.matches)

    def matches(self, written: list[str]) -> list[Location]:
        """Expand the globs among these file names. Relative names stay relative to `root`."""
        root = Path(self.root)
        return [
            Location(file, pattern.member)
            for pattern in (Location.parse(text, root) for text in written)
            for file in ([pattern.file] if is_url(self.root) else expand(pattern.file, root))
        ]

    def parts(self, corpus: Parallel) -> list[list[Location]]:
        """Group a corpus's files into parts that are read one after another. The files within a
        part, such as a source file and its target file, are read in parallel."""
        if isinstance(corpus, Corpus) and corpus.align:
            return [*self.documents(corpus).pairs.values()]
        sources = self.matches(corpus.path or corpus.source)
        targets = self.matches(corpus.target)
        if (
            isinstance(corpus, Corpus)
            and corpus.weights
            and len(self.matches([corpus.weights])) > 1
        ):
            raise ValueError(
                "`weights` matches several files, and must be one. Join them, or make each part "
                "a corpus of its own"
            )
        if not targets or (len(sources) == 1 and isinstance(corpus, EvaluationSet)):
            return [[source, *targets] for source in sources]
        if len(sources) != len(targets):
            raise ValueError(
                f"has {len(sources)} source and {len(targets)} target files, which must pair up"
            )
        for written in zip(corpus.source, corpus.target, strict=False):
            check_counterparts(*((one, [*map(str, self.matches([one]))]) for one in written))
        return [[*pair] for pair in zip(sources, targets, strict=True)]

    def locate(self, file: str) -> str:
        """The full path or URL of a file that the configuration names."""
        if is_url(file):
            return file
        path = Path(file).expanduser()
        if is_url(self.root) and not path.is_absolute():
            return f"{self.root.rstrip('/')}/{quote(file)}"
        return str(Path(self.root) / path)


def _is_one_corpus(entry: dict[str, Any]) -> bool:
    """Whether `entry` is one unnamed corpus, as opposed to a mapping of corpora by name.

    `mtdata: VALUE` is an unnamed corpus if the value looks like an ID. Otherwise it is a corpus
    called `mtdata`, and the value is its file.
    """
    has_id = isinstance(name := entry.get("mtdata"), str) and re.fullmatch(r"[^/]+-\w+", name)
    sides = ("path", "source", "target")
    return bool(has_id) or any(isinstance(entry.get(key), str | list) for key in sides)


def _as_path(entry: Any) -> Any:
    are_files = isinstance(entry, list) and not any(isinstance(item, dict) for item in entry)
    return {"path": entry} if isinstance(entry, str) or are_files else entry
