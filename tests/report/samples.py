"""Small comparisons whose outcome is plain to see."""

from nmt.report.comparison import Comparison, Output
from nmt.scoring.scorer import Scorer
from nmt.settings.decoding import Scoring

REFERENCES = [f"the sentence {i} has some words" for i in range(30)]
WORSE = [line.replace("some", "few") if i % 5 else "" for i, line in enumerate(REFERENCES)]


def compared(sources=REFERENCES, metrics=("bleu", "ter"), references=REFERENCES, **systems):
    scorer = Scorer([references], "en", Scoring(metrics=list(metrics), tokenizer="13a"))
    outputs = {
        name: [Output(lines, scorer.statistics(lines), scorer.signatures)]
        for name, lines in systems.items()
    }
    return Comparison("news", sources, references, outputs)
