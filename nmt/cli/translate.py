"""`nmt translate`."""

import json
import sys
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from nmt.cli import documents, hardware, reading, review
from nmt.cli.option_errors import naming_options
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
    weight: Annotated[
        list[float] | None,
        Option(help="A model's weight in an ensemble. Give the option once for each model."),
    ] = None,
    method: Annotated[
        str | None, Option(help="The search algorithm: beam, greedy, sampling, top_k or mbr.")
    ] = None,
    beam: Annotated[
        int | None,
        Option(help="Beam size. It turns on beam search for a model that searches greedily."),
    ] = None,
    length_penalty: Annotated[
        float | None,
        Option(
            help="Exponent of the length normalisation. A higher value favours longer translations."
        ),
    ] = None,
    top_k: Annotated[
        int | None, Option(help="Number of the likeliest tokens that top_k and mbr sample from.")
    ] = None,
    temperature: Annotated[
        float | None, Option(help="Sampling temperature, for sampling, top_k and mbr.")
    ] = None,
    samples: Annotated[
        int | None, Option(help="Number of candidate translations that mbr samples.")
    ] = None,
    max_source_length: Annotated[
        int | None, Option(help="Longest source, in subwords. A longer line is truncated.")
    ] = None,
    nbest: Annotated[
        int | None,
        Option(
            min=1,
            max=1000,
            help="Print this many translations of each line, as line number, score and text, "
            "separated by tabs.",
        ),
    ] = None,
    alignments: Annotated[
        bool,
        Option(
            "--alignments",
            help="Add a column with the word alignment, as source-target indices such as `0-0 "
            "2-1`.",
        ),
    ] = False,
    replace_unknown: Annotated[
        bool | None,
        Option(
            help="Replace each unknown word by the source word that received the most attention.",
            show_default=False,
        ),
    ] = None,
    paragraphs: Annotated[
        bool,
        Option(
            "--paragraphs",
            help="Each line may hold several sentences. Translate them one by one, and join the "
            "results.",
        ),
    ] = False,
    glossary: Annotated[
        list[Path] | None, Option(help="A table or TBX file of terms to use. May be repeated.")
    ] = None,
    memory: Annotated[
        list[Path] | None, Option(help="A translation memory, such as a TMX file. May be repeated.")
    ] = None,
    as_json: Annotated[
        bool,
        Option(
            "--json",
            help="Print each translation as JSON, with its confidence, review flags and "
            "translation memory match.",
        ),
    ] = False,
    seed: Annotated[int, Option(min=0, help="Random seed, for the methods that sample.")] = 1,
    device: hardware.Device = "auto",
    precision: hardware.Precision = "auto",
    threads: hardware.Threads = None,
    encoding: reading.Encoding = None,
) -> None:
    """Translate lines of text or whole documents.

    Reads standard input and prints one translation for each line, unless --input and --output name
    documents. The search options default to the `decoding` settings that were saved with the model.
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
            f"{file} is a file, not a model folder. Give lines with `<`, or documents with "
            "--input: one file, a folder, or a glob in quotes."
        )
    encoding = reading.checked_encoding(encoding)
    given = {name: value for name, value in options.items() if value is not None}
    with naming_options({"weights": "--weight"}):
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
