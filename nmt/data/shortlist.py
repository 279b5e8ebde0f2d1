"""A lexical shortlist: for each source token, the few target tokens that may translate it.

A small model spends most of its decoding time in the output layer. With a shortlist, it scores only
the tokens that the batch's sources allow. The lists come from IBM Model 1 (Brown et al. 1993).
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from nmt.data.binarized import Sentences
from nmt.text.subwords import WORD_START
from nmt.text.vocabulary import EOS, PLACEHOLDERS, UNK, Vocabulary

# The number of frequent tokens that are always allowed, and of translations per source token.
_FREQUENT, _TRANSLATIONS = 300, 30
# Candidates per source token during fitting, and iterations of expectation maximisation.
_CANDIDATES, _ITERATIONS = 100, 4
_MAX_PAIRS, _PAIRS_AT_ONCE = 500_000, 10_000

Counts: TypeAlias = sparse.csr_array
SentencePairs = tuple[Sentences, Sentences]


class Shortlist(NamedTuple):
    always: list[int]
    by_source: dict[int, list[int]]


def learn_shortlist(
    directions: Sequence[Sequence[SentencePairs]], vocabulary: Vocabulary
) -> Shortlist:
    """Learn a shortlist from each direction's training corpora, in a joint vocabulary.

    Every source token also allows itself and its substrings as target tokens. So the model can copy
    names, numbers, and the glossary terms or memory matches that were added to the source, both at
    the start of a word and inside one.
    """
    size, always = len(vocabulary), {EOS, *PLACEHOLDERS}
    allowed = {
        i: {i, *vocabulary.ids(_parts(token))} - {UNK}
        for i, token in enumerate(vocabulary.tokens)
        if i >= vocabulary.reserved
    }
    for corpora in directions:
        stride = -(-sum(len(source) for source, _ in corpora) // _MAX_PAIRS)
        sources, targets = (_counts([c[side] for c in corpora], stride, size) for side in (0, 1))
        always.update(np.argsort(-targets.sum(0), kind="stable")[:_FREQUENT].tolist())
        table = _best_of_rows(translation_table(sources, targets), _TRANSLATIONS)
        for i, tokens in allowed.items():
            tokens.update(table.indices[table.indptr[i] : table.indptr[i + 1]].tolist())
    return Shortlist(sorted(always), {i: sorted(ids - always) for i, ids in allowed.items()})


def translation_table(sources: Counts, targets: Counts, iterations: int = _ITERATIONS) -> Counts:
    """p(target token | source token) [V, V], from the tokens' counts in each pair [N, V].

    Expectation maximisation starts from the pairs of tokens with the highest Dice coefficients, so
    that the table stays sparse.
    """
    table = (sources.T @ targets).tocoo()
    table.data /= sources.sum(0)[table.row] + targets.sum(0)[table.col]
    table = _best_of_rows(table.tocsr(), _CANDIDATES)
    for _ in range(iterations):
        # E-step: divide each target token's count by its probability, summed over the source tokens
        # of its pair.
        shares = []
        for start in range(0, sources.shape[0], _PAIRS_AT_ONCE):
            rows = slice(start, start + _PAIRS_AT_ONCE)
            totals = sources[rows] @ table
            totals.data = 1 / totals.data.clip(1e-12)
            shares.append(targets[rows] * totals)
        expected = table * (sources.T @ sparse.vstack(shares))
        table = (sparse.diags_array(1 / expected.sum(1).clip(1e-12)) @ expected).tocsr()
    return table


def _parts(token: str) -> list[str]:
    """Every substring of `token`, with a word-start mark put before it if it has none.

    For example, copying `▁Boston` into a compound may need the tokens `B` and `oston`.
    """
    word = WORD_START + token.removeprefix(WORD_START)
    return [word[start:end] for start, end in combinations(range(len(word) + 1), 2)]


def _counts(corpora: Sequence[Sentences], stride: int, size: int) -> Counts:
    """How often each token occurs in every `stride`-th sentence: [N, V]."""
    rows = [corpus[i] for corpus in corpora for i in range(0, len(corpus), stride)]
    ids, starts = np.concatenate(rows).astype(np.int32), np.cumsum([0, *map(len, rows)])
    counts = sparse.csr_array((np.ones(len(ids), np.float32), ids, starts), (len(rows), size))
    counts.sum_duplicates()
    return counts


def _best_of_rows(table: Counts, count: int) -> Counts:
    """Keep the `count` largest entries of each row, in place."""
    for row in np.split(table.data, table.indptr[1:-1]):
        row[np.argsort(-row, kind="stable")[count:]] = 0
    table.eliminate_zeros()
    return table
