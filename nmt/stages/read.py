"""Read and check a user's files, and store their text in the format that later stages read."""

from itertools import islice

from nmt.corpus.formats.units import Request
from nmt.corpus.reading import CorpusReader
from nmt.corpus.storing import store_items, store_lines, store_pairs
from nmt.errors import UserError
from nmt.filters.script_detection import check_not_swapped
from nmt.plan.arguments.text import Read
from nmt.stages.context import Context


def run(job: Context, given: Read) -> None:
    reader, shape = reader_of(given), given.shape
    if shape in ("items", "grouped"):
        corpus = store_items(job.output, reader, group=shape == "grouped")
    else:
        corpus = (store_pairs if shape == "pairs" else store_lines)(job.output, reader)
    files = given.files
    for file in {file.path: file for file in files}.values():
        file.verify()
    if not len(corpus):
        first = files[0].source
        if given.how.rows:
            raise UserError(f"{first} has nothing in the rows {given.how.rows}. Correct `rows`.")
        raise UserError(
            f"No entry of {first} has text in both {given.source} and {given.target}. `nmt "
            "inspect` shows how the file is read."
        )
    # Dev and test sets are not cleaned, so their languages are checked here.
    if shape in ("items", "grouped") and given.source and given.target:
        check_not_swapped((given.source, given.target), [row[:2] for row in islice(corpus, 200)])

    for line in reader.request.report.lines():
        job.journal.notice(line)
    if shape == "items" and given.target and len(set(corpus.column(0))) < len(corpus) / 2:
        job.journal.notice(
            "Most rows repeat an earlier row's source. If they are several references for one "
            "source, set `group: true`."
        )
    job.journal.metrics({"lines": len(corpus), **+reader.request.report.skipped})


def reader_of(given: Read) -> CorpusReader:
    request = Request(given.source, given.target, given.how, given.keep_codes)
    sources = [[file.source for file in part] for part in given.parts]
    return CorpusReader(sources, request, given.weights.source if given.weights else None)
