"""Reading the start of the user's files, as the `read` jobs of a run would."""

from itertools import islice
from pathlib import Path

from nmt.check.findings import Board, Status, Topic
from nmt.corpus.files import InputFile
from nmt.driver.dag import Dag
from nmt.errors import UserError
from nmt.plan.arguments.text import Read
from nmt.plan.jobs import Job
from nmt.stages.read import reader_of

UNITS_READ = 100_000  # pairs or lines from the start of each corpus


def located(read: Job, output: Path) -> Read:
    """A `read` job's arguments, with paths that hold from any folder."""

    def full(file: InputFile) -> InputFile:
        return file.model_copy(update={"path": output / file.path})

    given = read.given(Read)
    parts = [[*map(full, part)] for part in given.parts]
    return given.model_copy(
        update={"parts": parts, "weights": given.weights and full(given.weights)}
    )


def is_downloaded(given: Read) -> bool:
    return all(file.path.exists() for file in given.files)


def check_inputs(dag: Dag, board: Board) -> None:
    """Post a finding for each training, dev, test or monolingual set that cannot be read."""
    for job in dag.plan.jobs.values():
        if job.stage == "read" and not dag.is_finished(job):
            try:
                given = located(job, dag.store.output)
                if is_downloaded(given) and not sum(
                    1 for _ in islice(reader_of(given), UNITS_READ)
                ):
                    raise UserError("No text was read. See why with `nmt inspect`.")
            except UserError as error:
                board.post(Status.FAILED, Topic.DATA, str(error), job.name)
