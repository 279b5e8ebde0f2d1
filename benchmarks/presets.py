"""`compact` beside `tiny`, on four kinds of text: `python -m benchmarks.presets MULTI30K DATA DIR`.

Only the preset and the number of epochs are set. These runs decide where `auto` chooses `compact`.
"""

from pathlib import Path
from typing import Any

from benchmarks import experiment, options

PRESETS = ("compact", "tiny")
SOFTWARE = ("yast", "godot", "gnumeric", "gnome-docs")  # see config/software.yaml
RUNS = ("captions:6", "aymara:6", "software:3", "tatoeba:1")


def corpora(multi30k: Path, data: Path) -> dict[str, dict[str, Any]]:
    """The languages and the data of each experiment."""
    english_german = {"source": "en", "target": "de"}
    aymara = {
        part: {"source": f"{part}.es.gz", "target": f"{part}.aym.gz"} for part in ("train", "dev")
    }
    return {
        "captions": experiment.on_raw_multi30k(
            multi30k, data={"train": {"captions": {"rows": "1-5000"}}}
        ),
        "aymara": {
            "languages": {"source": "es", "target": "aym"},
            "data": {
                "root": str(data / "americasnlp/aym"),
                "train": {"official": aymara["train"]},
                "dev": aymara["dev"],
            },
        },
        "software": {
            "languages": english_german,
            "data": {
                "root": str(data / "software"),
                "train": {project: f"{project}/*.po*" for project in SOFTWARE},
                "split": {"dev": 500, "test": 0},
            },
        },
        "tatoeba": {
            "languages": english_german,
            "data": {
                "train": {"tatoeba": str(data / "tatoeba/deu.txt.gz")},
                "split": {"dev": 2000, "test": 0},
            },
        },
    }


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("data", type=Path, help="with americasnlp/, software/ and tatoeba/")
    parser.add_argument("folder", type=Path, help="for the experiments")
    parser.add_argument("--runs", nargs="+", default=RUNS, help="each as corpus:epochs")
    given = parser.parse_args()

    configs = corpora(given.multi30k, given.data.absolute())
    for run in given.runs:
        name, epochs = run.split(":")
        config = configs[name] | {
            "training": {"epochs": float(epochs)},
            "validation": {"every": "off"},
            "systems": {preset: {"model": {"preset": preset}} for preset in PRESETS},
        }
        store = experiment.run(config, given.folder / f"{name}-{epochs}", *experiment.SIDE_BY_SIDE)
        bleu, chrf = experiment.scores(store, "bleu"), experiment.scores(store, "chrf")
        for preset in PRESETS:
            print(
                f"{name}, {epochs} epochs, {preset}: "
                f"{bleu[preset, 'dev']:.1f} BLEU and {chrf[preset, 'dev']:.1f} chrF on dev",
                flush=True,
            )


if __name__ == "__main__":
    main()
