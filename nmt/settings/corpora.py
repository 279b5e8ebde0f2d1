"""One corpus: its files, and how to read them."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from nmt.settings.alignment import Alignment
from nmt.settings.corpus_ids import CorpusId
from nmt.settings.languages import Languages
from nmt.settings.section import Auto, OneOrMore, Positive, Section, Switched

Format = Literal[
    "text", "tsv", "csv", "xlsx", "jsonl", "parquet", "tmx", "xliff", "po", "wmt", "sgml", "iwslt"
]
File = Annotated[str, StringConstraints(min_length=1)]


def _check_encoding(name: str) -> str:
    try:
        b"".decode(name) or "a".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is no encoding. Use a name such as cp1252 or utf-16") from None
    return name


def _check_rows(rows: str) -> str:
    found = re.fullmatch(r"([1-9]\d{0,11})-([1-9]\d{0,11})?", rows)
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise ValueError(f"should be a range such as 1-5000 or 5001-, not {rows!r}")
    return rows


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int) else value


Column = Annotated[str, BeforeValidator(_as_text), StringConstraints(min_length=1)]
Delimiter = Annotated[
    str,
    StringConstraints(min_length=1, max_length=1),
    BeforeValidator(lambda v: "\t" if v in ("\\t", "tab") else v),
]


class Columns(Section):
    """For a table whose header does not name the languages. Give a heading, or a number from 1."""

    source: Column | None = None
    """The source sentences."""
    target: OneOrMore[Column] | None = None
    """Their translations. A list gives several references."""
    weight: Column | None = None
    """A number for each training pair, which multiplies its loss."""


class Reading(Section):
    """How the files of a corpus or set are read."""

    format: Auto[Format] = None
    """`auto` goes by the file's suffix."""
    encoding: Annotated[str, AfterValidator(_check_encoding)] | None = None
    """Of a format that does not declare its own, if it is not UTF-8: `cp1252`, `utf-16`."""
    columns: Columns = Columns()
    header: Auto[bool] = None
    """Whether a table has one. `auto` takes a row that names the columns for it."""
    sheet: Column | None = None
    """The one sheet to read of a workbook. Without it, all that have the columns are read."""
    delimiter: Auto[Delimiter] = None
    """Of a CSV file. `auto` finds a comma, semicolon, tab or bar."""
    quoted: Auto[bool] = None
    """Whether a TSV file puts quotes around cells, as spreadsheets do, or means every quote."""
    rows: Annotated[str, AfterValidator(_check_rows)] | None = None
    """Only these of its pairs or lines, counted from 1, as in `1-5000` or `5001-`. Of monolingual
    text, these of each file."""
    skip_bad_rows: bool | None = None
    """Count and skip a table's rows that have too many or too few cells, which are an error."""
    keep_unconfirmed: bool | None = None
    """Also read the translations that XLIFF, TMX or PO marks as unconfirmed, fuzzy, machine-made
    or rejected."""

    @property
    def span(self) -> tuple[int, int | None]:
        """`rows`, as a slice takes them."""
        first, _, last = (self.rows or "1-").partition("-")
        return int(first) - 1, int(last) if last else None

    def reading(self) -> "Reading":
        return Reading(**{name: getattr(self, name) for name in Reading.model_fields})


class AnyCorpus(Reading):
    """These hold for any corpus or set."""

    languages: Languages | None = None
    """The directions that it serves, as in `{source: es, target: aym}`. Without this, it serves all
    for which it has files, with their codes in place of `{source}` and `{target}` in its paths."""


class Parallel(AnyCorpus):
    path: OneOrMore[File] = Field(default_factory=list)
    """A file that has both languages, or several: a table, a translation memory, WMT's XML."""
    source: OneOrMore[File] = Field(default_factory=list)
    """In place of `path`: a file with the source sentences."""
    target: OneOrMore[File] = Field(default_factory=list)
    """Their translations, line by line."""
    mtdata: CorpusId | None = None
    """In place of files: a public corpus from mtdata's index, such as `OPUS-books-v1-deu-eng`. It
    serves the directions between its two languages. `nmt corpora` lists the IDs."""

    @model_validator(mode="after")
    def _has_one_layout(self) -> Self:
        if self.path and (self.source or self.target):
            raise ValueError(
                "has `path`, so it takes no `source` or `target`. For a table's, use `columns`"
            )
        if self.mtdata and (self.path or self.source or self.target):
            raise ValueError("has `mtdata`, so it takes no `path`, `source` or `target`")
        if not (self.path or self.source or self.mtdata):
            raise ValueError("needs a `path`, or a `source` and a `target`, or `mtdata`")
        return self


class Corpus(Parallel):
    """Pairs to train on. Lists of sources and targets, and globs, are paired in their order."""

    weight: Positive = 1.0
    """Multiplies the loss of each pair."""
    ratio: Positive | None = None
    """Its share of an epoch, in proportion to the others' ratios. Give it to all corpora or
    none."""
    weights: File | None = None
    """A file with a number on a line for each pair, which multiplies its loss too."""
    shards: Auto[Annotated[int, Field(ge=1, le=1000)]] = None
    """Jobs that share aligning, scoring, tokenising and binarizing. `auto` is one for each 500 MB
    on disk, and for aligning one for each 500 documents."""
    align: Switched[Alignment] = None

    def unused(self) -> dict[str, str]:
        for_lines = ("weights", *(name for name in Reading.model_fields if name != "encoding"))
        return dict.fromkeys(for_lines, "on documents that are aligned") if self.align else {}

    @model_validator(mode="after")
    def _is_parallel(self) -> Self:
        if self.align and not (self.source and self.target):
            raise ValueError("has `align`, so it needs documents as `source` and as `target`")
        if self.source and not self.target:
            raise ValueError("needs a `target`. For one file with both languages, use `path`")
        if self.align and self.source == self.target:
            raise ValueError(
                "has the same documents as `source` and `target`. If one folder holds both "
                "languages, give a glob for each, as in `*.en.md` and `*.de.md`"
            )
        if self.source and self.source == self.target and not self.columns.target:
            raise ValueError(
                "has the same file as `source` and `target`. If it holds both, use `path`"
            )
        if self.weights and self.columns.weight:
            raise ValueError("takes its weights from `weights` or from `columns.weight`, not both")
        return self


class EvaluationSet(Parallel):
    """Sentences to translate. They are never filtered. Several targets for one source are several
    references. A test set with none is translated and not scored, and a system of the opposite
    direction passes it over."""

    group: bool = False
    """Make one item, with many references, of the rows that repeat a source."""

    @property
    def has_references(self) -> bool:
        return bool(self.path or self.target or self.mtdata)

    @model_validator(mode="after")
    def _has_no_weights(self) -> Self:
        if self.columns.weight:
            raise ValueError("`columns.weight` has no effect outside training data. Remove it")
        return self


class Monolingual(AnyCorpus):
    """Text without translations. Of a file with both languages, one side is taken."""

    source: OneOrMore[File] = Field(default_factory=list)
    """Files in the source language."""
    target: OneOrMore[File] = Field(default_factory=list)
    """Files in the target language."""

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if not self.source and not self.target:
            raise ValueError("needs files under `source` or `target`")
        if self.columns.weight:
            raise ValueError("`columns.weight` has no effect on monolingual text. Remove it")
        return self
