"""Time from raw text to 35 cased BLEU on dev: `python -m benchmarks.time_to_quality MULTI30K DIR`.

Checkpoints are translated off the clock, each by its own toolkit with a beam of 5.
"""

from contextlib import closing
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
    parser.add_argument("folder", type=options.new_folder, help="for the models and the plot")
    parser.add_argument("--marian-epochs", type=int, default=12, help="at most")
    given = parser.parse_args()

    print(machine.describe())
    marian, folder = Marian(given.cache), given.folder
    ours = race.train_nmt(given.multi30k, folder / "nmt")
    tune_process(machine.CORES)
    sources, references = raw_set(given.multi30k, "val")

    def point(checkpoint: race.Checkpoint, lines: list[str]) -> tuple[float, float]:
        minutes, bleu = checkpoint.seconds / 60, corpus_bleu(lines, [references])
        print(f"{checkpoint.path.name} at {minutes:.1f} min: {bleu}", flush=True)
        return minutes, bleu.score

    curves: dict[str, Curve] = {
        "nmt": [point(c, Translator(c.path, device="cpu").translate(sources)) for c in ours]
    }
    theirs = curves[f"Marian {VERSION}"] = []
    training = race.train_marian(marian, given.multi30k, folder / "marian", given.marian_epochs)
    with closing(training):
        for checkpoint in training:
            text = TextPipeline.load(folder / "marian/text")
            ids = marian.translate(checkpoint.path, [*map(text.source.encode, sources)])
            theirs.append(point(checkpoint, [*map(text.target.decode, ids)]))
            if minutes_to_goal(theirs):
                break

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
