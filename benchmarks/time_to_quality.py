"""Time from raw text to 35 cased BLEU on dev: `python -m benchmarks.time_to_quality MULTI30K DIR`.

Checkpoints are translated afterwards, off the clock, each by its own toolkit with a beam of 5.
"""

from itertools import pairwise
from pathlib import Path

from matplotlib.figure import Figure
from sacrebleu import corpus_bleu

from benchmarks import machine, options, race
from benchmarks.corpus import raw_set
from benchmarks.marian import VERSION, Marian
from nmt import Translator
from nmt.hardware import tune_process
from nmt.text.pipeline import TextPipeline

GOAL = 35
Curve = list[tuple[float, float]]  # minutes and BLEU


def main() -> None:
    parser = options.on_multi30k(__doc__, with_marian=True)
    parser.add_argument("folder", type=Path, help="a new one, for the models and the plot")
    parser.add_argument("--marian-epochs", type=int, default=7)
    given = parser.parse_args()

    print(machine.describe())
    marian, folder = Marian(given.cache), given.folder.absolute()
    ours = race.train_nmt(given.multi30k, folder / "nmt")
    theirs = race.train_marian(marian, given.multi30k, folder / "marian", given.marian_epochs)

    tune_process(machine.CORES)
    sources, references = raw_set(given.multi30k, "val")
    text = TextPipeline.load(folder / "marian/text")
    ids = [text.source.encode(line) for line in sources]

    def point(checkpoint: race.Checkpoint) -> tuple[float, float]:
        if checkpoint in ours:
            lines = Translator(checkpoint.path, device="cpu").translate(sources)
        else:
            lines = [*map(text.target.decode, marian.translate(checkpoint.path, ids))]
        return checkpoint.seconds / 60, corpus_bleu(lines, [references]).score

    curves = {"nmt": [*map(point, ours)], f"Marian {VERSION}": [*map(point, theirs)]}
    for name, curve in curves.items():
        print(name, ", ".join(f"{bleu:.1f} at {minutes:.1f} min" for minutes, bleu in curve))
    plot(curves, folder / "time-to-quality.png")
    soon, late = map(minutes_to_goal, curves.values())
    if soon and late:
        print(f"{GOAL} BLEU after {soon:.1f} and {late:.1f} minutes: {late / soon:.2f} × sooner")
    else:
        print(f"{'Marian' if soon else 'nmt'} did not reach {GOAL} BLEU.")


def minutes_to_goal(curve: Curve) -> float | None:
    """Where the line between two checkpoints crosses the goal."""
    for (before, low), (after, high) in pairwise([(0.0, 0.0), *curve]):
        if high >= GOAL:
            return before + (after - before) * (GOAL - low) / (high - low)
    return None


def plot(curves: dict[str, Curve], path: Path) -> None:
    figure = Figure((6.4, 3.6), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.axhline(GOAL, color="0.6", linestyle=":")
    for name, curve in curves.items():
        axes.plot(*zip(*curve, strict=True), marker="o", markersize=4, label=name)
    axes.set(xlabel="Minutes from raw text", ylabel="Cased BLEU on dev", xlim=0, ylim=(15, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path)


if __name__ == "__main__":
    main()
