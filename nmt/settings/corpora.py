"""Settings of a single corpus, dev set or test set: its files, and how to read them."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from nmt.settings.alignment import Alignment
from nmt.settings.corpus_ids import CorpusId
from nmt.settings.languages import Languages
from nmt.settings.section import Auto, OneOrMore, Positive, Section, Shards, Switched

Format = Literal[
    "text", "tsv", "csv", "xlsx", "jsonl", "parquet", "tmx", "xliff", "po", "wmt", "sgml", "iwslt"
]
File = Annotated[str, StringConstraints(min_length=1)]


def _check_encoding(name: str) -> str:
    try:
        b"".decode(name) or "a".encode(name)
    except LookupError:
        raise ValueError(
            f"{name!r} is not a known encoding. Use a name such as cp1252 or utf-16"
        ) from None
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
    """The columns to read from a table whose header does not name the languages. Give each column's
    heading, or its number counted from 1."""

    source: Column | None = None
    """The column of source sentences."""
    target: OneOrMore[Column] | None = None
    """The column of translations. A list of columns gives several references."""
    weight: Column | None = None
    """A column of numbers. Each multiplies the loss of its training pair."""


class Reading(Section):
    """How the files of a corpus or set are read."""

    format: Auto[Format] = None
    """The file format. `auto` chooses it by the file's suffix."""
    encoding: Annotated[str, AfterValidator(_check_encoding)] | None = None
    """The character encoding, such as `cp1252` or `utf-16`, if it is not UTF-8. A format that
    declares its own encoding does not need this."""
    columns: Columns = Columns()
    header: Auto[bool] = None
    """Whether a table has a header row. `auto` assumes one if a row names the columns."""
    sheet: Column | None = None
    """The sheet to read from a workbook. By default, every sheet that has the columns is read."""
    delimiter: Auto[Delimiter] = None
    """The character between the cells of a CSV file. `auto` detects a comma, semicolon, tab or
    vertical bar."""
    quoted: Auto[bool] = None
    """Whether a TSV file puts quotation marks around cells, as spreadsheets do. With `false`,
    quotation marks are ordinary text."""
    rows: Annotated[str, AfterValidator(_check_rows)] | None = None
    """Read only this range of pairs or lines, counted from 1, as in `1-5000` or `5001-`. For
    monolingual text, the range applies to each file."""
    skip_bad_rows: bool | None = None
    """Skip and count a table's rows that have too many or too few cells. By default, such a row is
    an error."""
    keep_unconfirmed: bool | None = None
    """Also read the translations that XLIFF, TMX or PO marks as unconfirmed, fuzzy, machine-made
    or rejected."""

    @property
    def span(self) -> tuple[int, int | None]:
        """`rows` as the start and the stop of a Python slice."""
        first, _, last = (self.rows or "1-").partition("-")
        return int(first) - 1, int(last) if last else None

    def reading(self) -> "Reading":
        return Reading(**{name: getattr(self, name) for name in Reading.model_fields})


class AnyCorpus(Reading):
    """Every training corpus, monolingual corpus, dev set and test set accepts these settings."""

    languages: Languages | None = None
    """The directions that this corpus is used for, as in `{source: es, target: aym}`. By default,
    it is used for each direction whose files exist once `{source}` and `{target}` in its paths are
    replaced by the language codes."""


class Parallel(AnyCorpus):
    """The files of a training corpus, dev set or test set."""

    path: OneOrMore[File] = Field(default_factory=list)
    """One or more files that each hold both languages, such as tables, translation memories or
    WMT's XML."""
    source: OneOrMore[File] = Field(default_factory=list)
    """One or more files of source sentences. Use this with `target`, in place of `path`."""
    target: OneOrMore[File] = Field(default_factory=list)
    """The files with the translations of `source`, line by line."""
    mtdata: CorpusId | None = None
    """The ID of a public corpus in mtdata's index, such as `OPUS-books-v1-deu-eng`, in place of
    files. It is used for either direction between its two languages. `nmt corpora` lists the
    IDs."""

    @model_validator(mode="after")
    def _has_one_layout(self) -> Self:
        if self.path and (self.source or self.target):
            raise ValueError(
                "has `path`, so it takes no `source` or `target`. To choose a table's columns, "
                "put them under `columns`"
            )
        if self.mtdata and (self.path or self.source or self.target):
            raise ValueError("has `mtdata`, so it takes no `path`, `source` or `target`")
        if not (self.path or self.source or self.mtdata):
            raise ValueError("needs a `path`, or a `source` and a `target`, or `mtdata`")
        return self


class Corpus(Parallel):
    """A parallel training corpus. If `source` and `target` are lists or globs, their files are
    paired in order."""

    weight: Positive = 1.0
    """Multiplies the loss of every pair in this corpus."""
    ratio: Positive | None = None
    """This corpus's share of each epoch, relative to the other corpora's ratios. Ratios of 3 and 1
    give 75% and 25%, whatever the sizes. Set it for every training corpus or for none."""
    weights: File | None = None
    """A file with a number for each pair, one on each line. The number multiplies that pair's loss,
    on top of `weight`."""
    shards: Auto[Shards] = None
    """Number of parallel jobs that this corpus is split into for aligning, scoring,
    tokenising and binarizing. `auto` is one job for each 500 MB on disk, or for each 500
    documents when aligning."""
    align: Switched[Alignment] = None

    def unused(self) -> dict[str, str]:
        for_lines = ("weights", *(name for name in Reading.model_fields if name != "encoding"))
        return dict.fromkeys(for_lines, "on documents that `align` reads") if self.align else {}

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
    """A dev or test set. It is never filtered. One source file with several target files gives
    several references. A test set without references is translated but not scored, and systems of
    the opposite direction skip it."""

    group: bool = False
    """Merge the rows that have the same source into one sentence with several references."""

    @property
    def has_references(self) -> bool:
        return bool(self.path or self.target or self.mtdata)

    @model_validator(mode="after")
    def _has_no_weights(self) -> Self:
        if self.columns.weight:
            raise ValueError("`columns.weight` has no effect outside training data. Remove it")
        return self


class Monolingual(AnyCorpus):
    """A monolingual corpus. A file that holds both languages may be used too. Only its source side
    is read if it is listed under `source`, and only its target side under `target`."""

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
