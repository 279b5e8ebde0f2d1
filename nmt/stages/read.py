"""Check a user's files, and store their text in the one form that later stages read."""

from nmt.corpus.files import InputFile
from nmt.corpus.readers import AlignedText
from nmt.corpus.stored import StoredCorpus
from nmt.errors import UserError
from nmt.stages.context import Context


def run(job: Context, source: list[InputFile], targets: list[InputFile]) -> None:
    files = [*source, *targets]
    sides = ["source"] * len(source) + ["target"] * len(targets)
    rows = AlignedText([file.path for file in files], [file.origin for file in files])
    corpus = StoredCorpus.write(job.output, sides, rows)
    for column, file in enumerate(files):
        file.verify()
        if not any(corpus.column(column)):
            raise UserError(f"{file.origin} is empty. Give a file with a sentence on each line.")
    job.journal.metrics({"lines": len(corpus)})
