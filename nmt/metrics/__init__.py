"""The built-in metrics. To add one, write a module here and add a line to `METRICS`.

Subclass `WordMetric` for a score per sentence, or `Metric` for a corpus-level score. Import slow
libraries inside functions, because the settings and `nmt --help` import these modules.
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
