"""The figures of a finished `config/low-resource.yaml`: `python -m benchmarks.study RESULTS`."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import experiment, options
from nmt import Translator
from nmt.errors import exit_on_user_error
from nmt.plan.store import Store
from nmt.report.comparison import Comparison
from nmt.scoring.scorer import sentence_metric
from nmt.settings.decoding import Scoring

SAMPLES = 10
CONTROLS = {"distilled": "student"}  # every other system is held against the baseline


def rewards(model: Path, dev: Comparison, metric: str) -> NDArray[np.float64]:
    """The mean reward of each sentence's samples, which is what REINFORCE maximises."""
    translator = Translator(model, method="sampling")
    reward = sentence_metric(metric, translator.languages[1], Scoring())
    drawn = zip(translator.nbest(dev.sources, SAMPLES), dev.references, strict=True)
    scores = [[reward(sample.text, reference) for sample in found] for found, reference in drawn]
    return np.array(scores).mean(1)


def main() -> None:
    parser = options.parser(__doc__)
    parser.add_argument("results", type=Path, help="the study's output folder")
    store = Store(parser.parse_args().results)

    findings, bleu = experiment.findings(store), experiment.bleu(store)
    runs = {run.system: run for run in findings.plan.runs}
    dev = next(found for found in findings.comparisons() if found.name == "dev")
    minutes = {
        run.train: max(experiment.curve(store, run, "train/minutes"), default=0)
        for run in runs.values()
    }
    for system, run in runs.items():
        control = runs[CONTROLS.get(system, "baseline")]
        scores = []
        for name in control.scores:
            gain = bleu[system, name] - bleu[control.system, name]
            is_comparable = system in dev.outputs  # not one of the other direction
            scores.append(f"{name} {bleu[system, name]:.2f}" + f" ({gain:+.1f})" * is_comparable)
        own, unit = minutes[run.train], minutes[runs["baseline"].train]
        whole = sum(minutes.get(key, 0) for key in findings.plan.upstream([run.train]))
        print(
            f"{system:16} {', '.join(scores)}; {own:.0f} minutes, {own / unit:.1f} times "
            f"the baseline's, or {whole / unit:.1f} with the models that it needs"
        )

    settings = findings.settings(runs["reinforce"])
    metric = settings["methods.reinforce.reward"]
    before, after = (
        rewards(store.model(system), dev, metric)
        for system in (settings["start.model"], "reinforce")
    )
    error = (after - before).std() / len(before) ** 0.5
    print(
        f"REINFORCE takes the mean reward ({metric}) on dev from {before.mean():.2f} "
        f"to {after.mean():.2f}. The standard error of the difference is {error:.2f}."
    )


if __name__ == "__main__":
    with exit_on_user_error():
        main()
