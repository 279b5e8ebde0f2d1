"""With nothing set but the data: `python -m benchmarks.defaults MULTI30K TATOEBA DIR`."""

from pathlib import Path
from typing import Any

from benchmarks import experiment, options

CHOSEN = (
    "subwords.size",
    "model.preset",
    "model.dropout",
    "training.epochs",
    "training.batch_tokens",
    "training.learning_rate",
    "training.warmup_steps",
)


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("tatoeba", type=Path, help="the English-German file of manythings.org/anki")
    parser.add_argument("folder", type=Path, help="for the experiments")
    given = parser.parse_args()

    def captions(pairs: int) -> dict[str, Any]:
        rows = {"captions": {"rows": f"1-{pairs}"}}
        data = {"train": rows, "test": {"flickr2016": experiment.TEST}}
        return experiment.on_raw_multi30k(given.multi30k, data=data)

    tatoeba = {
        "languages": {"source": "en", "target": "de"},
        "data": {"train": {"tatoeba": {"path": str(given.tatoeba.absolute())}}},
    }
    configs = {"multi30k-5000": captions(5000), "multi30k": captions(29000), "tatoeba": tatoeba}
    for name, config in configs.items():
        store = experiment.run(config, given.folder.absolute() / name)
        findings, bleu = experiment.findings(store), experiment.bleu(store)
        settings = findings.settings(findings.plan.runs[0])
        scores = ", ".join(f"{score:.1f} on {where}" for (_, where), score in bleu.items())
        minutes = sum(findings.seconds_by_stage()["train"]) / 60
        print(f"{name}: BLEU {scores}, after {minutes:.0f} minutes of training")
        print(" ", ", ".join(f"{setting}={settings[setting]}" for setting in CHOSEN))


if __name__ == "__main__":
    main()
