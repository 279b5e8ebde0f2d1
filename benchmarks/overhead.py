"""Where the six-epoch run's time goes: `python -m benchmarks.overhead MULTI30K DIR`."""

import time
from statistics import mean

from benchmarks import experiment, machine, options


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("folder", type=options.new_folder, help="for the run")
    given = parser.parse_args()

    print(machine.describe())
    config = experiment.on_raw_multi30k(
        given.multi30k, data={"test": {"flickr2016": experiment.TEST}}, training={"epochs": 6}
    )
    began = time.monotonic()
    store = experiment.run(config, given.folder)
    total = time.monotonic() - began

    findings = experiment.findings(store)
    stages = {stage: sum(seconds) for stage, seconds in findings.seconds_by_stage().items()}
    print(f"{experiment.bleu(store)['baseline', 'flickr2016']:.1f} BLEU on test")
    print(f"{total:.0f} s, of which {total - stages['train']:.0f} s are outside the training job")
    print("Jobs:", ", ".join(f"{name} {s:.0f} s" for name, s in stages.items()))
    parts = {
        part: mean(experiment.curve(store, findings.plan.runs[0], f"time/{part}"))
        for part in ("data", "gradient", "optimizer")
    }
    print("An update:", ", ".join(f"{part} {1000 * s:.0f} ms" for part, s in parts.items()))


if __name__ == "__main__":
    main()
