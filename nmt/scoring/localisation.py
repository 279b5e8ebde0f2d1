"""Scores for localisation: use of glossary terms, and BLEU without inline codes."""

from collections.abc import Sequence

import numpy as np

from nmt.scoring.scorer import Scorer, Statistics, has_codes
from nmt.settings.decoding import Scoring
from nmt.text.glossary import Glossary
from nmt.text.placeholders import without_codes


def term_statistics(
    glossary: Glossary, sources: Sequence[str], hypotheses: Sequence[str]
) -> Statistics | None:
    """Statistics for the percentage of glossary terms that are used, of shape [lines, 2].

    A row holds 100 × the number of terms that the hypothesis uses, and the number of terms in its
    source. Return None if no source has a term.
    """
    rows = []
    for source, hypothesis in zip(sources, hypotheses, strict=True):
        terms = glossary.terms_in(without_codes(source))
        rows.append((100 * sum(term.is_used_in(hypothesis) for term in terms), len(terms)))
    return np.array(rows, float) if any(count for _, count in rows) else None


def scorer_without_codes(
    references: Sequence[Sequence[str]], language: str, scoring: Scoring
) -> Scorer | None:
    """A BLEU scorer that ignores inline codes, or None if few references have any."""
    if not has_codes(references[0]):
        return None
    return Scorer(
        references, language, scoring.model_copy(update={"metrics": ["bleu"]}), codes=False
    )
