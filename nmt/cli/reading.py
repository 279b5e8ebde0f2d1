"""The options of the commands that read corpora."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from nmt.cli.option_errors import naming_options

if TYPE_CHECKING:
    from nmt.settings.corpora import Reading


SourceLanguage = Annotated[
    str | None, Option(help="The language to translate from, if the model has several.")
]
TargetLanguage = Annotated[
    str | None, Option(help="The language to translate into, if the model has several.")
]
Format = Annotated[
    str | None,
    Option(
        help="The file format, such as text, tsv, csv or tmx. [default: from the file's suffix]"
    ),
]
Encoding = Annotated[
    str | None, Option(help="The character encoding if it is not UTF-8, such as cp1252 or utf-16.")
]
SourceColumn = Annotated[
    str | None,
    Option(help="A table's column of source sentences: its heading, or its number counted from 1."),
]
TargetColumn = Annotated[
    list[str] | None,
    Option(
        help="A table's column of translations: its heading or number. Repeat the option for "
        "several references."
    ),
]
Sheet = Annotated[str | None, Option(help="The sheet to read from a workbook.")]
Delimiter = Annotated[
    str | None, Option(help="The character between the cells of a CSV file. [default: detected]")
]
Quoted = Annotated[
    bool | None, Option(help="Whether a TSV file puts quotes around cells.", show_default=False)
]


def settings(
    source_column: str | None, target_column: list[str] | None, **others: Any
) -> "Reading":
    from nmt.settings.arguments import validated
    from nmt.settings.corpora import Reading

    columns = {"source": source_column, "target": target_column or None}
    with naming_options({"columns.source": "--source-column", "columns.target": "--target-column"}):
        return validated(Reading, {"columns": columns, **others})


def checked_encoding(name: str | None, option: str = "--encoding") -> str | None:
    if name is None:
        return None
    from nmt.settings.arguments import validated
    from nmt.settings.corpora import Reading

    with naming_options({"encoding": option}):
        return validated(Reading, {"encoding": name}).encoding
