"""`nmt rescore`."""

import json
import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nmt.cli import hardware, reading
from nmt.importing import heavy_imports

_BLOCK = 2000


def rescore(
    model: Annotated[Path, Argument(help="The folder of a model or of an ensemble.")],
    files: Annotated[list[Path], Argument(help="One file with both languages, or one for each.")],
    source: reading.SourceLanguage = None,
    target: reading.TargetLanguage = None,
    per_token: Annotated[
        bool,
        Option(
            "--per-token",
            help="Divide each log-probability by the number of subwords in the target.",
        ),
    ] = False,
    as_json: Annotated[
        bool, Option("--json", help="Print each score with its pair, as JSON Lines.")
    ] = False,
    format: reading.Format = None,
    encoding: reading.Encoding = None,
    source_column: reading.SourceColumn = None,
    target_column: reading.TargetColumn = None,
    device: hardware.Device = "auto",
    precision: hardware.Precision = "auto",
    threads: hardware.Threads = None,
) -> None:
    """Print a model's log-probability of each sentence pair.

    This is the probability of the target given the source. If a single file is given, each score is
    followed by its pair, since a row of a table or translation memory may hold no pair or several.
    """
    with heavy_imports():
        from nmt.corpus.formats.units import Request
        from nmt.corpus.opening import Source
        from nmt.corpus.reading import CorpusReader
        from nmt.decoding.translator import Translator
        from nmt.hardware import tune_process

    tune_process(threads)
    translator = Translator(model, device=device, precision=precision, source=source, target=target)
    how = reading.settings(source_column, target_column, format=format, encoding=encoding)
    reader = CorpusReader([[*map(Source.at, files)]], Request(*translator.languages, how))
    pairs = ((unit.source, text) for unit in reader for text in unit.translations)
    while block := list(islice(pairs, _BLOCK)):
        for sides, score in zip(block, translator.score(block, per_token=per_token), strict=True):
            record = {"source": sides[0], "target": sides[1], "log_probability": score}
            pair = [" ".join(side.split()) for side in sides if len(files) == 1]
            line = "\t".join([f"{score:.4f}", *pair])
            line = json.dumps(record, ensure_ascii=False) if as_json else line
            sys.stdout.buffer.write(f"{line}\n".encode())
    for line in reader.request.report.lines():
        print(line, file=sys.stderr)
