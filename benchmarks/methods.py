"""A short run of each method outside the study: `python -m benchmarks.methods MULTI30K DIR`."""

from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from benchmarks import experiment, options
from benchmarks.corpus import raw_set
from nmt import Translator

DEV_LINES = 300


def systems(weights: Path) -> dict[str, dict[str, Any]]:
    def halves(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
        files = {"source": "train.en.gz", "target": "train.de.gz", "rows": "2501-5000"}
        return {"data": {"train": {"captions": {"rows": "1-2500"} | first, "more": files | second}}}

    phases = [{"share": 0.3}, {"weights": {"denoising": 0}}]
    methods: dict[str, dict[str, Any]] = {
        "sequence_distillation": {"distillation": {"teachers": ["baseline"], "level": "sequence"}},
        "phases": {"denoising": True, "phases": phases},
        "scheduled_sampling": {"scheduled_sampling": True},
        "word_noise": {"word_noise": True},
        "length_curriculum": {"curriculum": "length"},
        "complexity_curriculum": {"curriculum": "complexity"},
    }
    optimizers = ("adamw", "adam", "sgd", "adagrad", "adadelta", "rmsprop")
    training: dict[str, dict[str, Any]] = {
        "sentence_cap": {"batch_sentences": 48},
        **{name: {"optimizer": name} for name in optimizers},
        **{name: {"schedule": name} for name in ("cosine", "step", "inverse_sqrt", "constant")},
        "plateau": {"schedule": "constant", "plateau": {"margin": 0.3}},
        "clip_value": {"clip_norm": 0, "clip_value": 0.01},
    }
    return {
        "baseline": {},
        **{name: {"methods": settings} for name, settings in methods.items()},
        "pair_weights": {"data": {"train": {"captions": {"weights": str(weights)}}}},
        "corpus_weights": halves({"weight": 2}, {}),
        "ratios": halves({"ratio": 2}, {"ratio": 1}),
        **{name: {"training": settings} for name, settings in training.items()},
        "mbr": {"decoding": {"method": "mbr"}},
    }


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("folder", type=Path, help="for the experiment")
    parser.add_argument("--steps", type=int, default=240, help="of each training")
    given = parser.parse_args()

    # A pair counts for less the more its two sides differ in length.
    lengths = (sorted(map(len, p)) for p in zip(*raw_set(given.multi30k, "train"), strict=True))
    weights = given.folder.absolute() / "weights.txt"
    weights.parent.mkdir(parents=True, exist_ok=True)
    weights.write_text("".join(f"{short / long:.3f}\n" for short, long in lengths))

    config = experiment.on_raw_multi30k(
        given.multi30k,
        data={"train": {"captions": {"rows": "1-5000"}}, "dev": {"rows": f"1-{DEV_LINES}"}},
        subwords={"size": 2000},
        model={"encoder_layers": 2, "decoder_layers": 2, "dropout": 0.1},
        training={"steps": given.steps, "batch_tokens": 1024},
        validation={"every": "off", "loss_every": given.steps // 6, "samples": 0},
        decoding={"method": "greedy"},
        systems=systems(weights),
    )
    store = experiment.run(config, weights.parent, *experiment.SIDE_BY_SIDE)
    plan, bleu = experiment.findings(store).plan, experiment.bleu(store)
    update = {run.system: median(experiment.curve(store, run, "time/step")) for run in plan.runs}
    for run in plan.runs:
        _untrained, first, *_, last = experiment.curve(store, run, "validation/perplexity")
        print(
            f"{run.system:22} dev perplexity {first:4.0f} to {last:3.0f}, "
            f"BLEU {bleu[run.system, 'dev']:4.1f}, "
            f"an update takes {update[run.system] / update['baseline']:.2f} of the baseline's"
        )

    sources, seconds = raw_set(given.multi30k, "val")[0][:DEV_LINES], {}
    for method in ("beam", "mbr"):
        translator, start = Translator(store.model("baseline"), method=method), perf_counter()
        translator.translate(sources)
        seconds[method] = perf_counter() - start
    print(f"MBR takes {seconds['mbr'] / seconds['beam']:.1f} times as long as beam search")


if __name__ == "__main__":
    main()
