"""Adds glossary terms and memory matches to training sources, so a model learns to use them."""

from functools import cached_property
from random import Random

import numpy as np

from nmt.data.batch import Example
from nmt.data.lexicon import Lexicon
from nmt.data.pairs import Pairs
from nmt.errors import UserError
from nmt.settings.augmentation import Augmentation
from nmt.text.memory import FuzzyIndex
from nmt.text.pipeline import TextPipeline
from nmt.text.segment import MARKS, annotated

_AUTO_TERMS, _AUTO_MATCHES = 0.25, 0.8
# The maximum numbers of pairs from which terms and memory matches are drawn. They are limited
# because each worker holds these pairs as text.
_LEXICON_PAIRS, _MEMORY_PAIRS = 50_000, 200_000


def chances_of_hints(
    settings: Augmentation, text: TextPipeline, has_memory: bool
) -> tuple[float, float]:
    """The probabilities that an example gets glossary terms, and a translation memory match.

    These are `augmentation.terms` and `augmentation.matches`, with `auto` resolved.
    """
    marks = " ".join(MARKS)
    if text.source.decode(text.source.encode(marks)) != marks:
        if settings.terms or settings.matches:
            raise UserError(
                "`augmentation.terms` and `augmentation.matches` need a vocabulary that can "
                "encode any character, and this model's vocabulary cannot. Remove both settings."
            )
        return 0.0, 0.0
    # Terms and matches are in the target language, which a source-only vocabulary segments badly.
    terms = _AUTO_TERMS if text.is_joint and text.source.placeholders else 0.0
    matches = _AUTO_MATCHES if text.is_joint and has_memory else 0.0
    return (
        terms if settings.terms is None else settings.terms,
        matches if settings.matches is None else settings.matches,
    )


class Hints:
    """Adds simulated glossary terms and memory matches to the sources of some examples.

    A term is a source word's translation, taken from the example's own target. A match is the
    target of the other training pair with the most similar source.
    """

    def __init__(
        self, pairs: Pairs, text: TextPipeline, chances: tuple[float, float], max_length: int
    ) -> None:
        self._pairs, self._text, self._max_length = pairs, text, max_length
        self._terms, self._matches = chances

    def __call__(self, example: Example, rng: Random) -> Example:
        has_terms, has_match = rng.random() < self._terms, rng.random() < self._matches
        if not (has_terms or has_match):
            return example
        tags, source, target = self._as_text(example)
        if not (sample := self._samples.get(tags)):
            return example
        match = sample.match_for(source) if has_match else None
        terms, target = (
            sample.lexicon.with_terms(source, target, rng) if has_terms else ([], target)
        )
        if not (terms or match):
            return example
        ids = [*tags, *self._text.source.encode(annotated(source, terms, match))]
        target_ids = self._text.target.encode(target) if terms else example.target
        if max(len(ids) / 2, len(target_ids)) > self._max_length:
            return example
        return example._replace(source=ids, target=target_ids)

    def _as_text(self, example: Example) -> tuple[tuple[int, ...], str, str]:
        source, target = np.asarray(example.source).tolist(), np.asarray(example.target).tolist()
        tags = tuple(source[: self._text.source.count_tags(source)])
        return tags, self._text.source.decode(source), self._text.target.decode(target)

    @cached_property
    def _samples(self) -> dict[tuple[int, ...], "_Sample"]:
        """An evenly spaced sample of the pairs, grouped by their tags and so by target language."""
        count = min(len(self._pairs), _MEMORY_PAIRS if self._matches else _LEXICON_PAIRS)
        groups: dict[tuple[int, ...], dict[str, str]] = {}
        for example in self._pairs.examples(np.arange(count) * len(self._pairs) // count):
            tags, source, target = self._as_text(example)
            groups.setdefault(tags, {}).setdefault(source, target)
        return {tags: _Sample(pairs) for tags, pairs in groups.items()}


class _Sample:
    def __init__(self, pairs: dict[str, str]) -> None:
        self._pairs, self._found = list(pairs.items()), dict[str, str | None]()

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self._pairs[:: -(-len(self._pairs) // _LEXICON_PAIRS)])

    @cached_property
    def _index(self) -> FuzzyIndex:
        return FuzzyIndex([source for source, _ in self._pairs])

    def match_for(self, source: str) -> str | None:
        if source not in self._found:
            if len(self._found) >= _MEMORY_PAIRS:
                self._found.clear()
            found = self._index.nearest(source, other=True)
            self._found[source] = self._pairs[found[0]][1] if found else None
        return self._found[source]
