"""The built-in metrics. A metric is a module here and a line in `METRICS`.

The settings and `nmt --help` import these modules, so slow libraries are imported where used.
"""

from nmt.metrics.base import Metric
from nmt.registry import registry

METRICS: dict[str, type[Metric]] = registry(
    __name__,
    {
        "bleu": "bleu:Bleu",
        "chrf": "chrf:Chrf",
        "chrf++": "chrf:ChrfPlusPlus",
        "ter": "ter:Ter",
        "rouge_l": "rouge_l:RougeL",
        "exact_match": "exact_match:ExactMatch",
        "word_accuracy": "word_accuracy:WordAccuracy",
    },
)
HEADINGS = {name: metric.heading for name, metric in METRICS.items()}
LOWER_IS_BETTER = {"loss", *(name for name, metric in METRICS.items() if metric.lower_is_better)}
