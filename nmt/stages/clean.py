"""Remove the training text that has an empty side, or that a held-out set also has."""

from collections.abc import Iterator
from pathlib import Path

from nmt.corpus.overlap import HeldOutIndex
from nmt.corpus.readers import Row
from nmt.corpus.stored import StoredCorpus
from nmt.errors import UserError
from nmt.stages.context import Context


def run(job: Context, corpus: Path, exclude: list[Path]) -> None:
    raw, held_out = StoredCorpus(corpus), HeldOutIndex(map(StoredCorpus, exclude))
    removed = {"empty": 0, "excluded": 0}

    def usable() -> Iterator[Row]:
        for row in raw:
            if not all(row):
                removed["empty"] += 1
            elif held_out.matches(raw.sides, row):
                removed["excluded"] += 1
            else:
                yield row

    kept = len(StoredCorpus.write(job.output, raw.sides, usable()))
    job.journal.metrics({"lines": len(raw), "kept": kept, **removed})
    losses = (
        f"{removed['excluded']:,} match a set in `data.exclude`, "
        f"and {removed['empty']:,} have an empty side"
    )
    if not kept:
        raise UserError(
            f"No line is left of this corpus: {losses}. Give dev and test text of their own, "
            "or set `data.exclude: []`."
        )
    if kept < len(raw):
        job.journal.notice(f"Kept {kept:,} of {len(raw):,} lines: {losses}.")
