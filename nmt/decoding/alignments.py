"""Deriving word alignments from attention weights between subwords."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Attention = NDArray[np.float32]
"""The weight of each source position for each target position: [T, S]."""
Link = tuple[int, int]
"""The index of a source word and that of a target word, counted from 0."""


def word_numbers(ids: Sequence[int], spell: Callable[[Sequence[int]], str]) -> list[int]:
    """For each token, the index of the space-separated word that it belongs to.

    `spell` decodes ids to text.
    """
    return [max(0, len(spell(ids[: end + 1]).split()) - 1) for end in range(len(ids))]


def links(attention: Attention, source_words: list[int], target_words: list[int]) -> list[Link]:
    """Link each target word to the source word that it attends to most.

    `attention` is [T, S]. `source_words` [S] and `target_words` [T] are from `word_numbers`.
    """
    if not (source_words and target_words):
        return []
    source, target = (np.eye(max(words) + 1)[words] for words in (source_words, target_words))
    shares = attention / attention.sum(1, keepdims=True).clip(1e-9)  # rescale without EOS
    by_word = target.T @ shares @ source
    # An inline code is one token, but may be several words. Only its last word gets a link.
    return sorted((int(by_word[word].argmax()), word) for word in set(target_words))
