"""Data augmentation, applied to each example on the fly."""

from functools import cached_property
from random import Random

import numpy as np

from nmt.data.batch import Example
from nmt.settings.augmentation import Augmentation
from nmt.text.alterations import ALTERATIONS, RECASINGS
from nmt.text.pipeline import TextPipeline

_AUTO_PLACEHOLDERS = 0.1


class Augmenter:
    """Applies the `augmentation` settings to an example. An instance is falsy if they are all off.

    Alterations work on text that is decoded from the ids, so the corpus is not stored twice.
    """

    def __init__(self, settings: Augmentation, text: TextPipeline, max_length: int) -> None:
        chances = dict(settings)
        if settings.placeholders is None:
            chances["placeholders"] = _AUTO_PLACEHOLDERS * text.source.placeholders
        self._recasings = [(r, chances[r.__name__]) for r in RECASINGS if chances[r.__name__]]
        self._alterations = [(a, chances[a.__name__]) for a in ALTERATIONS if chances[a.__name__]]
        self._dropout, self._text, self._max_length = settings.subword_dropout, text, max_length

    def __bool__(self) -> bool:
        return bool(self._recasings or self._alterations or self._dropout)

    def __call__(self, example: Example, rng: Random) -> Example:
        source = np.asarray(example.source).tolist()
        target = np.asarray(example.target).tolist()
        recasings = [recase for recase, chance in self._recasings if rng.random() < chance]
        chosen = [alter for alter, chance in self._alterations if rng.random() < chance]
        if recasings or chosen:
            tags = source[: self._text.source.count_tags(source)]
            pair = self._text.source.decode(source), self._text.target.decode(target)
            for recase in recasings:
                source_language, target_language = self._languages(tags)
                pair = recase(pair[0], source_language), recase(pair[1], target_language)
            for alter in chosen:
                pair = alter(*pair, rng)
            source = tags + self._text.source.encode(pair[0])
            target = self._text.target.encode(pair[1])
        if self._dropout:
            source = self._split(source, rng)
        if max(len(source), len(target)) > self._max_length:
            return example
        return example._replace(source=source, target=target)

    def _languages(self, tags: list[int]) -> tuple[str, str]:
        """An example's source and target language.

        With several source languages, the source is `und` (undetermined), since no tag records it.
        """
        sources, named = self._text.languages.source, self._text.source.vocabulary.language_tags
        target = next((name for name in named if named[name] in tags), self._text.target.language)
        return sources[0] if len(sources) == 1 else "und", target

    def _split(self, ids: list[int], rng: Random) -> list[int]:
        """Subword dropout: replace some subwords with their halves, which may be split again."""
        split: list[int] = []
        for i in ids:
            is_split = rng.random() < self._dropout and i in self._halves
            split += self._split(list(self._halves[i]), rng) if is_split else [i]
        return split

    @cached_property
    def _halves(self) -> dict[int, tuple[int, int]]:
        """Map each subword's id to the ids of two subwords that together spell it.

        If there are several such splits, the one whose halves BPE learnt earliest is used.
        """
        vocabulary = self._text.source.vocabulary
        ids = {token: i for i, token in enumerate(vocabulary.tokens) if i >= vocabulary.reserved}
        rank = {token: i if len(token) > 1 else 0 for token, i in ids.items()}
        halves = {}
        for token, i in ids.items():
            cuts = ((token[:n], token[n:]) for n in range(1, len(token)))
            if known := [cut for cut in cuts if cut[0] in ids and cut[1] in ids]:
                left, right = min(known, key=lambda cut: max(rank[cut[0]], rank[cut[1]]))
                halves[i] = ids[left], ids[right]
        return halves
