"""Check a user's files, and store their text in the one form that later stages read."""

from typing import Literal

from nmt.corpus.files import InputFile
from nmt.corpus.formats.units import Request
from nmt.corpus.reading import CorpusReader
from nmt.corpus.storing import store_items, store_lines, store_pairs
from nmt.errors import UserError
from nmt.settings.corpora import Reading
from nmt.stages.context import Context


def run(
    job: Context,
    parts: list[list[InputFile]],
    source: str | None,
    target: str | None,
    shape: Literal["pairs", "lines", "items", "grouped"],
    how: Reading = Reading(),  # noqa: B008
    keep_codes: bool = False,
    weights: InputFile | None = None,
) -> None:
    """`source` and `target` are the languages of the sides to read."""
    request = Request(source, target, how, keep_codes)
    sources = [[file.source for file in part] for part in parts]
    reader = CorpusReader(sources, request, weights.source if weights else None)
    if shape in ("items", "grouped"):
        corpus = store_items(job.output, reader, group=shape == "grouped")
    else:
        corpus = (store_pairs if shape == "pairs" else store_lines)(job.output, reader)
    files = [*(file for part in parts for file in part), *filter(None, [weights])]
    for file in {file.path: file for file in files}.values():
        file.verify()
    if not len(corpus):
        if how.rows:
            raise UserError(f"{sources[0][0]} has nothing in the rows {how.rows}.")
        raise UserError(f"No unit of {sources[0][0]} has text in both {source} and {target}.")

    for line in request.report.lines():
        job.journal.notice(line)
    if shape == "items" and target and len(set(corpus.column(0))) < len(corpus) / 2:
        job.journal.notice(
            "Most rows repeat a source. If they are its references, set `group: true`."
        )
    job.journal.metrics({"lines": len(corpus), **+request.report.skipped})
