"""From Tatoeba to 2,000 captions: `python -m benchmarks.fine_tuning MULTI30K TATOEBA DIR`."""

from pathlib import Path

from benchmarks import experiment, options
from nmt import read_results


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("tatoeba", type=Path, help="the English-German file of manythings.org/anki")
    parser.add_argument("folder", type=Path, help="for the experiment")
    parser.add_argument("--epochs", type=float, default=1, help="on Tatoeba")
    given = parser.parse_args()

    tatoeba = {"captions": None, "tatoeba": {"path": str(given.tatoeba.absolute())}}
    general = {
        "data": {"train": tatoeba, "dev": None, "split": {"corpora": ["tatoeba"], "dev": 1000}},
        "training": {"epochs": given.epochs},
    }
    config = experiment.on_raw_multi30k(
        given.multi30k,
        data={"train": {"captions": {"rows": "1-2000"}}, "test": experiment.TEST},
        model={"preset": "tiny"},
        systems={
            "baseline": {},
            "general": general,
            "tuned": {"start": "general"},
            "mixed": {"start": {"model": "general", "old_data": 1}},
        },
    )
    scores = read_results(experiment.run(config, given.folder.absolute()).output).scores
    for row in scores.query(
        "metric == 'bleu' and checkpoint in ('selected', 'start')"
    ).itertuples():
        print(f"{row.system} ({row.checkpoint}) on {row.test_set}: {row.score:.1f}")


if __name__ == "__main__":
    main()
