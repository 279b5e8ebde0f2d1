"""`nmt align` and `nmt similarity`."""

import json
import sys
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nmt.cli import hardware, reading
from nmt.errors import UserError
from nmt.importing import heavy_imports

if TYPE_CHECKING:
    from nmt.alignment.encoder import Encoder

Source = Annotated[str, Option(help="Language code of the source, such as en.")]
Target = Annotated[str, Option(help="Language code of the translation, such as de.")]
_ENCODER = "The multilingual sentence encoder: hf:owner/name, or a folder. auto is LaBSE."


def align(
    document: Annotated[
        Path,
        Argument(help="The source document, in any format that `nmt translate --input` takes."),
    ],
    translation: Annotated[Path, Argument(help="Its translation, in any of those formats.")],
    source: Source,
    target: Target,
    output: Annotated[
        Path | None,
        Option(help="Write the kept pairs to this .tmx or .tsv file, and do not print them."),
    ] = None,
    presplit: Annotated[
        bool,
        Option(
            "--presplit",
            help="The files already have one sentence on each line, so do not split them.",
        ),
    ] = False,
    as_json: Annotated[
        bool,
        Option(
            "--json",
            help="Print the whole alignment as JSON Lines. Each line has the numbers of the "
            "source and target sentences that belong together, and a score.",
        ),
    ] = False,
    min_score: Annotated[
        float,
        Option(
            min=0,
            max=1,
            help="Keep only the pairs with at least this probability of being aligned correctly.",
        ),
    ] = 0.5,
    encoder: Annotated[str, Option(help=f"{_ENCODER} none aligns without a model.")] = "auto",
    encoding: reading.Encoding = None,
    device: hardware.Device = "auto",
    precision: hardware.Precision = "auto",
    threads: hardware.Threads = None,
) -> None:
    """Align the sentences of a document and its translation.

    Prints each pair that is kept as score, source and target, separated by tabs. With --json,
    it prints the whole alignment, including the pairs below --min-score and the sentences
    without a counterpart.
    """
    with heavy_imports():
        from nmt.alignment import aligner, review
        from nmt.alignment.pairs import KEPT, pairs_of, summary
        from nmt.alignment.sentences import read_presplit, read_sentences
        from nmt.corpus import opening
        from nmt.corpus.document_languages import check_languages
        from nmt.direction import Direction
        from nmt.storage import replacing

    writers = {".tmx": review.write_tmx, ".tsv": review.write_tsv}
    if output and (output.suffix.lower() not in writers or output.is_dir()):
        raise UserError(f"--output: {output} should be a file whose name ends in .tmx or .tsv.")
    if output and output.resolve() in (document.resolve(), translation.resolve()):
        raise UserError(f"--output: {output} is one of the inputs. Give it another name.")
    languages, encoding = (
        Direction(_code(source), _code(target)),
        reading.checked_encoding(encoding),
    )

    def sentences(path: Path, language: str) -> list[str]:
        if path.is_dir():
            raise UserError(
                f"{path} is a folder, and `nmt align` takes one pair of files. To align folders, "
                "give them as a corpus with `align: true`."
            )
        file = opening.Source.at(path)
        found = (
            read_presplit(file, encoding) if presplit else read_sentences(file, language, encoding)
        )
        if not any(found):
            raise UserError(f"{path} has no text to align.")
        return found

    lines = sentences(document, source), sentences(translation, target)
    text = [*filter(None, lines[0])], [*filter(None, lines[1])]
    checked = check_languages([str(document), str(translation)], text, languages)
    if checked.swap:
        raise checked.swap
    ours, theirs = ([number for number, line in enumerate(side) if line] for side in lines)
    model = _encoder_or_none(encoder, (source, target), device, precision, threads)
    (links,) = aligner.align([text], model)
    pairs = list(pairs_of(text, links, languages, document.name))
    kept = [pair for pair in pairs if pair.verdict(min_score) == KEPT]
    if output:
        try:
            with replacing(output) as draft:
                writers[output.suffix.lower()](draft, kept, languages)
        except OSError as error:
            raise UserError(f"Cannot write {output}: {error.strerror}.") from None
    if as_json:
        for link, pair in zip(links, pairs, strict=True):
            numbers = [ours[i] for i in link.source], [theirs[j] for j in link.target]
            _print(json.dumps({"source": numbers[0], "target": numbers[1], "score": pair.score}))
    elif not output:
        for pair in kept:
            _print(f"{pair.score:.4f}\t{pair.source}\t{pair.target}")
    print(summary(Counter(pair.verdict(min_score) for pair in pairs)), file=sys.stderr)
    for warning in checked.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    if 3 * len(kept) < len(pairs):
        advice = "Check that the documents are translations of each other."
        print(f"Warning: little was aligned. {advice}", file=sys.stderr)


def similarity(
    files: Annotated[list[Path], Argument(help="One file with both languages, or one for each.")],
    source: Source,
    target: Target,
    as_json: Annotated[
        bool, Option("--json", help="Print each score with its pair, as JSON Lines.")
    ] = False,
    encoder: Annotated[str, Option(help=_ENCODER)] = "auto",
    format: reading.Format = None,
    encoding: reading.Encoding = None,
    source_column: reading.SourceColumn = None,
    target_column: reading.TargetColumn = None,
    device: hardware.Device = "auto",
    precision: hardware.Precision = "auto",
    threads: hardware.Threads = None,
) -> None:
    """Score how well the two sides of each pair correspond.

    Prints one score from 0 to 1 for each pair, which is higher if its sides are translations of
    each other. A row of a table or translation memory may hold no pair or several, so use --json to
    see which pair a score belongs to.
    """
    with heavy_imports():
        from nmt.alignment.choosing import encoder_folder
        from nmt.alignment.similarity import BLOCK, scores
        from nmt.corpus import opening
        from nmt.corpus.formats.units import Request
        from nmt.corpus.reading import CorpusReader
        from nmt.settings.alignment import NEEDS_ENCODER, NO_ENCODER

    if encoder == NO_ENCODER:
        raise UserError(f"--encoder: {NEEDS_ENCODER}.")
    how = reading.settings(source_column, target_column, format=format, encoding=encoding)
    reader = CorpusReader([[*map(opening.Source.at, files)]], Request(source, target, how))
    pairs = ((unit.source, text) for unit in reader for text in unit.translations)
    try:
        # Read first, so that a faulty file is reported before a download.
        block = list(islice(pairs, BLOCK))
        model = _load(encoder_folder(encoder, (source, target)), device, precision, threads)
        while block:
            for sides, score in zip(block, scores(block, model), strict=True):
                record = {"source": sides[0], "target": sides[1], "score": score}
                _print(json.dumps(record, ensure_ascii=False) if as_json else f"{score:.8f}")
            block = list(islice(pairs, BLOCK))
    finally:  # how the files were read often explains an error
        for line in reader.request.report.lines():
            print(line, file=sys.stderr)


def _code(language: str) -> str:
    """Turn a language's name into its code, since CAT tools accept only codes in TMX."""
    from nmt.languages import language_of

    is_name = language.isalpha() and len(language) > 3
    return str(language_of(language) or language) if is_name else language


def _encoder_or_none(
    name: str, languages: tuple[str, str], device: str, precision: str, threads: int | None
) -> "Encoder | None":
    """Load the sentence encoder, or return None to align without one.

    If `auto` cannot be used, this warns and returns None. For any other encoder, that is an error.
    """
    from nmt.alignment.choosing import encoder_folder
    from nmt.settings.alignment import NO_ENCODER

    if name == NO_ENCODER:
        return None
    try:
        folder = encoder_folder(name, languages)
    except UserError as error:
        if name != "auto":
            raise
        method = "by lengths, spelling and a lexicon learnt from the documents"
        print(f"Warning: aligning without an encoder, {method}. {error}", file=sys.stderr)
        return None
    return _load(folder, device, precision, threads)


def _load(folder: Path, device: str, precision: str, threads: int | None) -> "Encoder":
    with heavy_imports():
        from nmt.alignment.encoder import Encoder
        from nmt.hardware import tune_process

    tune_process(threads)
    return Encoder(folder, device, precision)


def _print(line: str) -> None:
    sys.stdout.buffer.write(f"{line}\n".encode())
