"""Scores that matter for software strings and documents: terms, codes, and copying the source."""

from collections.abc import Sequence

import numpy as np

from nmt.scoring.scorer import Scorer, Statistics, has_codes
from nmt.settings.decoding import Scoring
from nmt.text.glossary import Glossary
from nmt.text.placeholders import without_codes


def term_statistics(
    glossary: Glossary, sources: Sequence[str], hypotheses: Sequence[str]
) -> Statistics | None:
    """For each line, 100 × the terms that it uses and the terms of its source [lines, 2].

    None if no source has a term.
    """
    rows = []
    for source, hypothesis in zip(sources, hypotheses, strict=True):
        terms = glossary.terms_in(without_codes(source))
        rows.append((100 * sum(term.is_used_in(hypothesis) for term in terms), len(terms)))
    return np.array(rows, float) if any(count for _, count in rows) else None


def scorer_without_codes(
    references: Sequence[Sequence[str]], language: str, scoring: Scoring
) -> Scorer | None:
    """A scorer of BLEU on the words alone, if the references have many codes."""
    if not has_codes(references[0]):
        return None
    return Scorer(
        references, language, scoring.model_copy(update={"metrics": ["bleu"]}), codes=False
    )
