"""Reading the start of the user's files, as the `read` jobs of a run would."""

from itertools import islice
from pathlib import Path

from nmt.check.findings import Board, Status, Topic
from nmt.corpus.files import InputFile
from nmt.corpus.formats.units import Request
from nmt.corpus.reading import CorpusReader
from nmt.driver.dag import Dag
from nmt.errors import UserError
from nmt.plan.jobs import Job
from nmt.settings.corpora import Reading

UNITS_READ = 100_000  # pairs or lines from the start of each corpus


def files_of(read: Job, output: Path) -> list[list[InputFile]]:
    """The files of each part of a corpus. One that is still to be downloaded does not exist."""
    return [[_located(file, output) for file in part] for part in read.arguments["parts"]]


def reader_of(read: Job, output: Path) -> CorpusReader | None:
    """The reader of a `read` job's files, or None if some are still to be downloaded."""
    given, parts = read.arguments, files_of(read, output)
    weights = _located(given["weights"], output) if given.get("weights") else None
    files = [*(file for part in parts for file in part), *filter(None, [weights])]
    if not all(file.path.exists() for file in files):
        return None
    how = Reading(**given.get("how", {}))
    request = Request(given["source"], given["target"], how, given.get("keep_codes", False))
    sources = [[file.source for file in part] for part in parts]
    return CorpusReader(sources, request, weights.source if weights else None)


def check_inputs(dag: Dag, board: Board) -> None:
    """Post a finding for each training, dev, test or monolingual set that cannot be read."""
    for job in dag.plan.jobs.values():
        if job.stage == "read" and not dag.is_finished(job):
            try:
                reader = reader_of(job, dag.store.output)
                if reader and not sum(1 for _ in islice(reader, UNITS_READ)):
                    raise UserError("No text was read. See why with `nmt inspect`.")
            except UserError as error:
                board.post(Status.FAILED, Topic.DATA, str(error), job.name)


def _located(file: dict[str, str], output: Path) -> InputFile:
    return InputFile.model_validate(file | {"path": output / file["path"]})
