"""`nmt compare`."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from nmt.cli import reading, score
from nmt.errors import UserError

if TYPE_CHECKING:
    from nmt.report.comparison import Comparison


def compare(
    translations: Annotated[
        list[Path],
        Argument(help="A file for each system, in any format. The first is the baseline."),
    ],
    reference: score.References,
    language: score.Language,
    source: Annotated[
        Path | None,
        Option(
            help="The source sentences, one on each line. They are shown in --report, and passed "
            "to --command."
        ),
    ] = None,
    metric: score.Metrics = None,
    command: Annotated[
        list[str] | None,
        Option(help="A metric of your own, as NAME=COMMAND. See `nmt settings scoring.commands`."),
    ] = None,
    tokenizer: score.Tokenizer = None,
    lowercase: score.Lowercase = False,
    table: Annotated[
        Literal["markdown", "latex"], Option(help="The format of the printed table.")
    ] = "markdown",
    as_json: Annotated[
        bool, Option("--json", help="Print all scores and test results as one JSON list.")
    ] = False,
    report: Annotated[Path | None, Option(help="Write an HTML report to this file.")] = None,
    encoding: reading.Encoding = None,
    output_encoding: score.OutputEncoding = None,
) -> None:
    """Test whether systems differ significantly from a baseline."""
    from nmt.corpus.lines import read_lines
    from nmt.corpus.opening import Source
    from nmt.corpus.outputs import read_outputs
    from nmt.report.comparison import Comparison, Output
    from nmt.report.page import Page
    from nmt.scoring.scorer import Scorer
    from nmt.storage import replacing

    if unnamed := [given for given in command or () if "=" not in given]:
        raise UserError(f"--command: should be NAME=COMMAND, not {unnamed[0]!r}.")
    commands = dict(given.partition("=")[::2] for given in command or ()) or None
    settings = score.scoring(metric, tokenizer=tokenizer, lowercase=lowercase, commands=commands)
    how = reading.settings(None, None, encoding=encoding)
    files = [*map(Source.at, reference)]
    systems = [*map(Source.at, translations)]
    if report:
        _refuse_overwriting(report, [source, *(file.path for file in systems + files)])
    advice = "Give each system's translations in a file of their own."
    own = reading.checked_encoding(output_encoding, "--output-encoding")
    read = [read_outputs(file, files, language, how, None, own, advice) for file in systems]
    references = read[0][1]
    sources = list(read_lines(source, encoding)) if source else [""] * len(references[0])
    for path, (_, matched) in zip(translations, read, strict=True):
        if matched != references:
            raise UserError(
                f"{path} does not translate the same sentences as {translations[0]}, in the same "
                "order. Compare translations of one test set."
            )
    if len(sources) != len(references[0]):
        raise UserError(
            f"{source} has {len(sources)} lines, and the translations have {len(references[0])}. "
            "Give the sources of these translations."
        )
    if not source and any("{source}" in text for text in (commands or {}).values()):
        raise UserError(
            "A --command uses {source}, so it needs the source sentences. Give --source."
        )

    scorer = Scorer(references, language, settings, sources)
    outputs = {
        name: [Output(lines, scorer.statistics(lines), scorer.signatures)]
        for name, (lines, _) in zip(_names(translations), read, strict=True)
    }
    comparison = Comparison(
        _legible(reference[0].name), sources, references[0], outputs, languages=("", language)
    )
    if report:
        try:
            with replacing(report) as draft:
                draft.write_text(Page("Comparison", [comparison]).html(), "utf-8", "replace")
        except OSError as error:
            raise UserError(f"Cannot write {report}: {error.strerror}.") from None
    text = _printed(comparison, "json" if as_json else table)
    sys.stdout.buffer.write(text.encode(errors="replace"))


def _printed(comparison: "Comparison", form: str) -> str:
    from nmt.report.latex import latex
    from nmt.report.markdown import bullets, markdown
    from nmt.report.summary import verdict_lines

    if form == "json":
        return json.dumps([result.row() for result in comparison.results]) + "\n"
    if form == "latex":
        return latex([comparison])
    verdicts = bullets(verdict_lines(comparison.table))
    return markdown([comparison]) + (f"\n{verdicts}\n" if verdicts else "")


def _refuse_overwriting(report: Path, inputs: list[Path | None]) -> None:
    for path in filter(None, inputs):
        with suppress(OSError):  # one of them does not exist
            if report.samefile(path):
                raise UserError(f"--report would overwrite {path}, an input. Name another file.")


def _names(paths: list[Path]) -> list[str]:
    """A distinct name for each system: its file's name.

    If two names are the same, the whole paths are used, and if two of those are, they are numbered.
    """
    whole = [_legible(str(path)) for path in paths]
    for names in ([_legible(path.name) for path in paths], whole):
        if len(set(names)) == len(names):
            return names
    return [f"{path} ({number})" for number, path in enumerate(whole, 1)]


def _legible(name: str) -> str:
    """Replace the bytes of a file name that are not UTF-8, which pandas cannot hold as text."""
    return name.encode(errors="replace").decode()
