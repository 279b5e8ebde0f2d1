"""`nmt score`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from nmt.cli import reading
from nmt.cli.option_errors import naming_options
from nmt.errors import UserError
from nmt.metrics import METRICS

if TYPE_CHECKING:
    from nmt.settings.decoding import Scoring

References = Annotated[list[Path], Option(help="A file of references. Repeat it for several.")]
Language = Annotated[
    str, Option(help="The language of the references, which selects BLEU's tokeniser.")
]
Metrics = Annotated[
    list[str] | None,
    Option(
        help=f"A metric: {', '.join(METRICS)}, or `all`. Repeat it for several. "
        "[default: bleu, chrf]"
    ),
]
Tokenizer = Annotated[
    Literal["13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none"] | None,
    Option(help="BLEU's tokeniser. [default: chosen by --language]"),
]
OutputEncoding = Annotated[
    str | None, Option(help="The encoding of the translations, if it differs from --encoding.")
]
Lowercase = Annotated[bool, Option("--lowercase", help="Ignore case.")]


def score(
    hypotheses: Annotated[Path, Argument(help="The translations, in any corpus format.")],
    reference: References,
    language: Language,
    metric: Metrics = None,
    tokenizer: Tokenizer = None,
    lowercase: Lowercase = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    format: reading.Format = None,
    encoding: reading.Encoding = None,
    source_column: reading.SourceColumn = None,
    target_column: reading.TargetColumn = None,
    output_column: Annotated[
        str | None, Option(help="The translations' column, if they are in a table.")
    ] = None,
    sheet: reading.Sheet = None,
    delimiter: reading.Delimiter = None,
    quoted: reading.Quoted = None,
    output_encoding: OutputEncoding = None,
) -> None:
    """Score translations with BLEU, chrF or other metrics.

    --format and the other options for reading a file apply to the references.
    """
    from nmt.corpus.opening import Source
    from nmt.corpus.outputs import read_outputs
    from nmt.scoring.scorer import Scorer

    settings = scoring(metric, tokenizer=tokenizer, lowercase=lowercase)
    how = reading.settings(
        source_column,
        target_column,
        format=format,
        encoding=encoding,
        sheet=sheet,
        delimiter=delimiter,
        quoted=quoted,
    )
    files = [*map(Source.at, reference)]
    own = reading.checked_encoding(output_encoding, "--output-encoding")
    lines, references = read_outputs(
        Source.at(hypotheses), files, language, how, output_column, own
    )
    scores = Scorer(references, language, settings)(lines)
    if as_json:
        signatures = {"signatures": {s.metric: s.signature for s in scores}}
        print(json.dumps({s.metric: s.score for s in scores} | signatures))
    else:
        for s in scores:
            print(f"{s.metric}\t{s.score:.2f}\t{s.signature}")


def scoring(metrics: list[str] | None, **others: Any) -> "Scoring":
    from nmt.settings.arguments import validated
    from nmt.settings.decoding import COMET, Scoring

    names = [name.lower() for name in metrics or ()]
    if COMET in names:
        raise UserError("COMET runs only in an experiment. Add it to `scoring.metrics` there.")
    if unknown := [name for name in names if name not in (*METRICS, "all")]:
        raise UserError(
            f"--metric: should be one of {', '.join(METRICS)} or all, not {unknown[0]!r}."
        )
    names = list(METRICS) if "all" in names else names
    with naming_options({"commands": "--command"}):
        return validated(Scoring, {"metrics": names or None, **others})
