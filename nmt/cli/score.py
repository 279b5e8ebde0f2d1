"""`nmt score`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from nmt.errors import UserError


def score(
    hypotheses: Annotated[Path, Argument(help="The translations, one on each line.")],
    reference: Annotated[list[Path], Option(help="Repeat it for several references.")],
    language: Annotated[str, Option(help="Their language, which picks BLEU's tokeniser.")],
    tokenizer: Annotated[
        Literal["13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none"] | None,
        Option(help="Another tokeniser for BLEU."),
    ] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Ignore case.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score translations with sacreBLEU's BLEU and chrF."""
    from nmt.corpus.readers import AlignedText
    from nmt.scoring.metrics import Scorer
    from nmt.settings.decoding import Scoring

    columns = list(zip(*AlignedText([hypotheses, *reference]), strict=True))
    if not columns:
        raise UserError(f"{hypotheses} and its references are empty.")
    settings = Scoring(tokenizer=tokenizer, lowercase=lowercase)
    scores = Scorer(columns[1:], language, settings)(columns[0])
    if as_json:
        signatures = {"signatures": {s.metric: s.signature for s in scores}}
        print(json.dumps({s.metric: s.score for s in scores} | signatures))
    else:
        for s in scores:
            print(f"{s.metric}\t{s.score:.2f}\t{s.signature}")
