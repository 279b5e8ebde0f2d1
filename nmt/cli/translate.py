"""`nmt translate`."""

import json
import sys
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from nmt.cli import documents, hardware, reading, review
from nmt.errors import UserError
from nmt.importing import heavy_imports

if TYPE_CHECKING:
    from nmt.decoding.translation import Translation


def translate(
    models: Annotated[
        list[Path],
        Argument(help="A model folder, such as results/baseline/model, or several as an ensemble."),
    ],
    input: documents.Input = None,
    output: documents.Output = None,
    source: reading.SourceLanguage = None,
    target: reading.TargetLanguage = None,
    weight: Annotated[list[float] | None, Option(help="Repeat it, once for each model.")] = None,
    method: Annotated[str | None, Option(help="beam, greedy, sampling, top_k or mbr.")] = None,
    beam: Annotated[int | None, Option(help="Hypotheses that beam search keeps.")] = None,
    length_penalty: Annotated[float | None, Option(help="Power of the length.")] = None,
    top_k: Annotated[int | None, Option(help="Tokens that top_k chooses among.")] = None,
    temperature: Annotated[float | None, Option(help="For sampling and top_k.")] = None,
    samples: Annotated[int | None, Option(help="Candidates that mbr samples.")] = None,
    max_source_length: Annotated[int | None, Option(help="Longer lines are cut.")] = None,
    nbest: Annotated[
        int | None,
        Option(min=1, max=1000, help="Print this many of `line<TAB>score<TAB>text` for each line."),
    ] = None,
    alignments: Annotated[
        bool,
        Option("--alignments", help="Add a column of source-target word pairs, as in `0-0 2-1`."),
    ] = False,
    replace_unknown: Annotated[
        bool | None,
        Option(help="Copy the attended source word for an unknown one.", show_default=False),
    ] = None,
    paragraphs: Annotated[
        bool, Option("--paragraphs", help="Split each line into sentences, and join them again.")
    ] = False,
    glossary: Annotated[
        list[Path] | None, Option(help="A table or TBX file of terms to use. May be repeated.")
    ] = None,
    memory: Annotated[
        list[Path] | None, Option(help="A translation memory, such as a TMX file. May be repeated.")
    ] = None,
    as_json: Annotated[
        bool,
        Option("--json", help="Print each translation with its confidence, flags and match."),
    ] = False,
    seed: Annotated[int, Option(min=0, help="For sampling and top_k.")] = 1,
    device: hardware.Device = "auto",
    precision: hardware.Precision = "auto",
    threads: Annotated[int | None, Option(min=1, help="CPU threads. [default: all]")] = None,
    encoding: reading.Encoding = None,
) -> None:
    """Translate standard input line for line, or documents with --input and --output.

    Search options default to the model's own.
    """
    batch = documents.plan(input, output, nbest=nbest, alignments=alignments, json=as_json)
    with heavy_imports():
        from nmt.corpus.lines import line_end, read_blocks
        from nmt.decoding.translator import Translator

        hardware.use_threads(threads, models)

    options = {
        "method": method,
        "beam": beam,
        "length_penalty": length_penalty,
        "top_k": top_k,
        "temperature": temperature,
        "samples": samples,
        "max_source_length": max_source_length,
        "replace_unknown": replace_unknown,
    }
    if paragraphs and (nbest or alignments):
        raise UserError(
            "--nbest and --alignments are for single sentences. Leave --paragraphs out."
        )
    if file := next(filter(Path.is_file, models[1:]), None):
        raise UserError(
            f"{file} is no model folder. Give lines with `<`, or documents with --input: one file, "
            "a folder, or a glob in quotes."
        )
    encoding = reading.checked_encoding(encoding)
    given = {name: value for name, value in options.items() if value is not None}
    translator = Translator(
        models,
        weights=weight or None,
        device=device,
        precision=precision,
        seed=seed,
        source=source,
        target=target,
        glossary=glossary,
        memory=memory,
        **given,
    )
    if batch:
        documents.translate(batch, translator, encoding)
        return
    first, to_review, row = 1, review.Review(), _json_row if as_json else _row
    stream = cast(BufferedReader, sys.stdin.buffer)
    documents.warn_of_document(stream.peek())
    for block in read_blocks(stream, "standard input", encoding, line_end(stream.peek())):
        if paragraphs:
            found = [[translation] for translation in translator.translate_segments(block)]
        else:
            found = translator.nbest(block, nbest or 1, first_line=first, align=alignments)
        for number, best in enumerate(found, first):
            to_review.add(number, best[0])
            lines = (row(one, number if nbest else None, alignments) for one in best)
            sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
        sys.stdout.buffer.flush()
        first += len(block)
    for line in () if as_json else to_review.summary():
        print(line, file=sys.stderr)


def _json_row(translation: "Translation", number: int | None, alignments: bool) -> str:
    row = review.as_json(translation)
    row |= {"line": number, "score": round(translation.score, 4)} if number else {}
    row |= {"alignment": [*translation.alignment]} if alignments else {}
    return json.dumps(row, ensure_ascii=False)


def _row(translation: "Translation", number: int | None, alignments: bool) -> str:
    cells = [translation.text]
    if number:
        cells[:0] = str(number), f"{translation.score:.4f}"
    if alignments:
        cells.append(" ".join(f"{source}-{target}" for source, target in translation.alignment))
    return "\t".join(cells)
