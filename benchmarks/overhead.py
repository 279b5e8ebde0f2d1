"""Where the six-epoch run's time goes: `python -m benchmarks.overhead MULTI30K DIR`."""

import time
from statistics import mean

from benchmarks import experiment, machine, options
from nmt.plan.plan import Plan
from nmt.report.experiment import Findings
from nmt.tracking.journal import Journal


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

    plan = Plan.load(store)
    jobs = Findings(store, plan, "baseline").seconds_by_stage()
    stages = {stage: sum(seconds) for stage, seconds in jobs.items()}
    records = Journal(store.journal(plan.runs[0].train)).read()
    points = [record["values"] for record in records if "time/data" in record.get("values", ())]
    print(f"{experiment.bleu(store)['baseline', 'flickr2016']:.1f} BLEU on test")
    print(f"{total:.0f} s, of which {total - stages['train']:.0f} s are outside the training job")
    print("Jobs:", ", ".join(f"{name} {s:.0f} s" for name, s in stages.items()))
    names = ("data", "gradient", "optimizer")
    parts = {part: mean(point[f"time/{part}"] for point in points) for part in names}
    print("An update:", ", ".join(f"{part} {1000 * s:.0f} ms" for part, s in parts.items()))


if __name__ == "__main__":
    main()
