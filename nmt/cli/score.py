"""`nmt score`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from nmt.cli import reading


def score(
    hypotheses: Annotated[Path, Argument(help="The translations, in any format.")],
    reference: Annotated[list[Path], Option(help="Repeat it for several references.")],
    language: Annotated[str, Option(help="Their language, which picks BLEU's tokeniser.")],
    metric: Annotated[
        list[str] | None,
        Option(
            help="Repeat it for several of bleu, chrf, chrf++, ter, rouge_l, exact_match and "
            "word_accuracy, or give `all`. [default: bleu, chrf]"
        ),
    ] = None,
    tokenizer: Annotated[
        Literal["13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none"] | None,
        Option(help="Another tokeniser for BLEU."),
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Ignore case.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    format: reading.Format = None,
    encoding: reading.Encoding = None,
    source_column: reading.SourceColumn = None,
    target_column: reading.TargetColumn = None,
    sheet: reading.Sheet = None,
    delimiter: reading.Delimiter = None,
    quoted: reading.Quoted = None,
) -> None:
    """Score translations against references. Reading options are the references'."""
    from nmt.corpus.opening import Source
    from nmt.corpus.outputs import read_outputs
    from nmt.scoring.metrics import Scorer
    from nmt.settings.decoding import HEADINGS, Scoring

    metrics = (
        list(HEADINGS) if metric == ["all"] else [name.lower() for name in metric or ()] or None
    )
    settings = reading.validated(Scoring, metrics=metrics, tokenizer=tokenizer, lowercase=lowercase)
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
    lines, references = read_outputs(Source.at(hypotheses), files, language, how)
    scores = Scorer(references, language, settings)(lines)
    if as_json:
        signatures = {"signatures": {s.metric: s.signature for s in scores}}
        print(json.dumps({s.metric: s.score for s in scores} | signatures))
    else:
        for s in scores:
            print(f"{s.metric}\t{s.score:.2f}\t{s.signature}")
