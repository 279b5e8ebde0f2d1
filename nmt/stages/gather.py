"""Join the aligned shards of a corpus, and drop the pairs whose alignment is doubtful."""

from collections import Counter
from collections.abc import Iterator

from nmt.alignment.pairs import KEPT, AlignedPair, summary
from nmt.alignment.review import write_tsv
from nmt.corpus.split import DOCUMENTS
from nmt.corpus.stored import StoredCorpus, example_line
from nmt.errors import UserError, listing
from nmt.plan.arguments.alignment import Gather
from nmt.plan.store import ALIGNED, DROPPED
from nmt.stages.context import Context

_SHOWN = 10


def run(job: Context, given: Gather) -> None:
    def pairs() -> Iterator[AlignedPair]:
        return (AlignedPair.of_row(row) for shard in given.shards for row in StoredCorpus(shard))

    def kept() -> Iterator[AlignedPair]:
        return (pair for pair in pairs() if pair.verdict(given.min_score) == KEPT)

    counts, examples = Counter[str](), dict[str, list[str]]()
    # For each document, this is negative if less than a third of its pairs are kept.
    balance = Counter[str]()
    for pair in pairs():
        counts[verdict := pair.verdict(given.min_score)] += 1
        balance[pair.document] += 3 * (verdict == KEPT) - 1
        if verdict != KEPT and counts[verdict] <= _SHOWN:
            line = f"  {counts.total()}: {example_line([pair.source, pair.target])}"
            examples.setdefault(verdict, []).append(line)
    job.journal.metrics({"lines": counts.total(), **counts})
    sections = ([f"{reason}: {counts[reason]:,}", *lines] for reason, lines in examples.items())
    job.journal.artifact(DROPPED, "\n".join(line for section in sections for line in section))

    advice = (
        "Check that the documents are translations of each other. `nmt align` shows how two of "
        "them align."
    )
    if not counts[KEPT]:
        raise UserError(f"No pair from these documents was kept. {summary(counts)} {advice}")
    job.journal.notice(summary(counts))
    if poor := [name for name, surplus in balance.items() if surplus < 0]:
        job.journal.alarm(
            f"WARNING: little was aligned in {len(poor):,} of {len(balance):,} pairs of "
            f"documents: {listing(poor, 5)}. {advice}"
        )
    StoredCorpus.write(job.output, ["source", "target"], (pair[:2] for pair in kept()))
    (job.output / DOCUMENTS).mkdir()
    StoredCorpus.write(job.output / DOCUMENTS, ["document"], ((p.document,) for p in kept()))
    write_tsv(job.output / ALIGNED, kept(), given.languages)
