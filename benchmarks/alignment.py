"""Strict F1 of sentence alignment on Text+Berg: `python -m benchmarks.alignment FOLDER`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from nmt.alignment.aligner import align
from nmt.alignment.choosing import encoder_folder
from nmt.alignment.encoder import Encoder
from nmt.alignment.sentences import read_presplit
from nmt.corpus.opening import Source
from nmt.hardware import tune_process
from nmt.settings.alignment import NO_ENCODER

Links = set[tuple[tuple[int, ...], ...]]
"""Of one document: the numbers of each link's source sentences, and of its target sentences."""


def read_gold(path: Path) -> Links:
    """Each line is a link, such as `[3]:[3, 4]`."""
    lines = filter(str.strip, path.read_text("utf-8").splitlines())
    return {tuple(tuple(json.loads(side)) for side in line.split(":")[:2]) for line in lines}


def strict_scores(found: Sequence[Links], gold: Sequence[Links]) -> tuple[float, float, float]:
    """Precision, recall and F1 over all documents, as Vecalign's `score.py` defines them.

    A link is right if the gold has exactly that one. Links with an empty side count for precision,
    and not for recall.
    """
    right = [link for ours, theirs in zip(found, gold, strict=True) for link in ours & theirs]
    precision = sum(map(any, right)) / sum(any(link) for links in found for link in links)
    recall = sum(map(all, right)) / sum(all(link) for links in gold for link in links)
    return precision, recall, 2 * precision * recall / (precision + recall or 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="`bleualign_data` of thompsonb/vecalign")
    parser.add_argument("--set", choices=("dev", "test"), default="dev")
    parser.add_argument("--encoder", default="auto", help="as for `nmt align`")
    given = parser.parse_args()

    tune_process(None)
    encoder = None
    if given.encoder != NO_ENCODER:
        encoder = Encoder(encoder_folder(given.encoder, ("de", "fr")))
    files, found = sorted(given.folder.glob(f"{given.set}*.defr")), list[Links]()
    for file in files:  # one at a time, as `nmt align` gets them
        german, french = (read_presplit(Source.at(file.with_suffix(s))) for s in (".de", ".fr"))
        (links,) = align([(german, french)], encoder)
        found.append({(tuple(link.source), tuple(link.target)) for link in links})
    precision, recall, f1 = strict_scores(found, [*map(read_gold, files)])
    print(f"{given.set}: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}")


if __name__ == "__main__":
    main()
