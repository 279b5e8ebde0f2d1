"""Score each sentence of a translation with a user's metric command."""

from pathlib import Path

from nmt.plan.arguments.base import EvaluationText
from nmt.plan.arguments.outside import Measure
from nmt.plan.store import FORMAT, SENTENCE_SCORES, read_translation
from nmt.scoring.commands import sentence_scores, signature_of
from nmt.stages.context import Context
from nmt.storage import write_json
from nmt.text.tokenizers import Segmented


def run(job: Context, given: Measure) -> None:
    texts = texts_of(given.translation, given.test_set, given.rejoin)
    scores = sentence_scores(given.metric, given.command, texts, given.folder)
    content = {"signature": signature_of(given.command), "scores": scores}
    write_json(job.output / SENTENCE_SCORES, content, FORMAT)


def texts_of(translation: Path, test_set: EvaluationText, rejoin: bool) -> dict[str, list[str]]:
    """The lines of each file that is passed to a metric's program. Only one reference is passed."""
    return {
        "source": test_set.sources(),
        "reference": [*map(Segmented().detokenize if rejoin else str, test_set.references()[0])],
        "translation": read_translation(translation),
    }
