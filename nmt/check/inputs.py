"""Reading the start of the user's files, as the `read` jobs of a run would."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from nmt.alignment.sentences import read_sentences
from nmt.check.findings import Board, Status, Topic
from nmt.corpus.files import InputFile
from nmt.driver.dag import Dag
from nmt.errors import UserError
from nmt.plan.arguments.alignment import Align
from nmt.plan.arguments.text import Read
from nmt.plan.jobs import Job
from nmt.stages.read import reader_of

UNITS_READ = 100_000  # pairs or lines from the start of each corpus
_DOCUMENTS_READ = 20  # from the start of each shard


def located(read: Job, output: Path) -> Read:
    """A `read` job's arguments, with absolute paths."""

    def full(file: InputFile) -> InputFile:
        return file.model_copy(update={"path": output / file.path})

    given = read.given(Read)
    parts = [[*map(full, part)] for part in given.parts]
    return given.model_copy(
        update={"parts": parts, "weights": given.weights and full(given.weights)}
    )


def is_downloaded(given: Read) -> bool:
    return all(file.path.exists() for file in given.files)


def first_documents(align: Job, output: Path) -> Iterator[list[list[str]]]:
    """Yield the source and target sentences of each of an `align` job's first documents.

    Documents that are not downloaded yet are skipped.
    """
    given = align.given(Align)
    languages = given.languages.source, given.languages.target
    for document in given.documents[:_DOCUMENTS_READ]:
        sources = [replace(file.source, path=output / file.path) for file in document.files]
        if all(source.path.exists() for source in sources):
            sides = zip(sources, languages, strict=True)
            yield [read_sentences(source, code, given.encoding) for source, code in sides]


def check_inputs(dag: Dag, board: Board) -> None:
    """Post a finding for each training, dev, test or monolingual set that cannot be read."""
    for job in dag.plan.jobs.values():
        if job.stage in ("read", "align") and not dag.is_finished(job):
            try:
                if job.stage == "align":
                    list(first_documents(job, dag.store.output))
                    continue
                given = located(job, dag.store.output)
                if is_downloaded(given) and not sum(
                    1 for _ in islice(reader_of(given), UNITS_READ)
                ):
                    raise UserError(
                        "The files yield no text. Run `nmt inspect` on them to see why."
                    )
            except UserError as error:
                board.post(Status.FAILED, Topic.DATA, str(error), job.name)
