"""Computing a model's loss and translations on a dev set, split across the workers."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch

from nmt.data.batch import batches
from nmt.data.binarized import Sentences
from nmt.data.pairs import BinarizedCorpus, Pairs
from nmt.decoding.forced import MAX_SUBWORDS
from nmt.decoding.translation import Translation
from nmt.decoding.translator import Translator
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.hardware import unless_out_of_memory
from nmt.models.folder import TranslationModel
from nmt.models.interface import Seq2Seq
from nmt.plan.arguments.base import EvaluationText
from nmt.precision import mixed_precision
from nmt.scoring.scorer import Score, Scorer
from nmt.settings.decoding import Scoring
from nmt.text.pipeline import TextPipeline
from nmt.training.distributed.workers import Workers
from nmt.training.update.objectives import CrossEntropy, Tally


class DevSet:
    """A validation set in one direction. All workers call its methods together."""

    def __init__(
        self,
        held_out: EvaluationText,
        text: TextPipeline,
        scoring: Scoring,
        workers: Workers,
        batch_tokens: int = 4096,
        precision: str = "auto",
        selects: bool = False,
    ) -> None:
        """`selects` is for choosing the final model: it translates as users will, with corrections.

        Corrections (`decoding.corrections`) fix mistakes in inline codes, numbers and the like.
        Validation during training turns them off, since an early model would need many.
        """
        self._precision = precision
        self._options: dict[str, Any] = {} if selects else {"corrections": False}
        self._direction, text = held_out.direction, text.for_direction(held_out.direction)
        sources, references = held_out.sources(), held_out.references()
        codes = not (selects or text.source.placeholders)
        self.score = Scorer(references, text.target.language, scoring, codes=codes)
        self._workers, self._batch_tokens, self._lines = workers, batch_tokens, len(sources)
        self.pairs = [pair for pair in zip(sources, references[0], strict=True) if pair[0]]

        share = slice(workers.rank, None, workers.size)
        self._sources = sources[share]
        pairs = [text.encode_pair(*pair) for pair in self.pairs[share]]
        source, target = (
            Sentences.of([ids[side][:MAX_SUBWORDS] for ids in pairs]) for side in (0, 1)
        )
        self._pairs = Pairs([BinarizedCorpus(source, target)])

    def loss(self, network: Seq2Seq) -> Tally:
        """Unsmoothed cross-entropy against the first reference."""
        network.eval()
        while (share := unless_out_of_memory(self._share_of_loss, network)) is None:
            if self._batch_tokens == 1:
                raise UserError(
                    "A single dev sentence does not fit in memory. Give the job more memory."
                )
            self._batch_tokens //= 2
        return sum(self._workers.gather(share), Tally())

    def translate(self, model: TranslationModel) -> list[str]:
        return [translation.text for translation in self.translations(model)]

    def translations(self, model: TranslationModel) -> list[Translation]:
        model.network.eval()
        model = model.for_direction(self._direction)
        translator = Translator(model, precision=self._precision, **self._options)
        shares = self._workers.gather([best for (best,) in translator.nbest(self._sources, 1)])
        return [shares[i % len(shares)][i // len(shares)] for i in range(self._lines)]

    @torch.no_grad()
    def _share_of_loss(self, network: Seq2Seq) -> Tally:
        device, total = self._workers.device, Tally()
        examples = self._pairs.examples(self._pairs.by_length(np.arange(len(self._pairs))))
        with mixed_precision(device, self._precision):
            for batch in batches(examples, self._batch_tokens):
                total += Tally(*CrossEntropy()(network, batch.to(device))[1].tolist())
        return total


class DevSets:
    """A validation set for each of a model's directions.

    Metrics are the means over the directions. If there are several, each direction's own metrics
    are added under names such as `es-aym/bleu`.
    """

    def __init__(
        self,
        held_out: Sequence[EvaluationText],
        text: TextPipeline,
        scoring: Scoring,
        workers: Workers,
        batch_tokens: int = 4096,
        precision: str = "auto",
        selects: bool = False,
    ) -> None:
        self._sets = {
            one.direction: DevSet(one, text, scoring, workers, batch_tokens, precision, selects)
            for one in held_out
        }
        self.first = next(iter(self._sets.values()))

    def loss(self, network: Seq2Seq) -> dict[str, float]:
        """The loss, the perplexity and the accuracy. All are infinite if the model has diverged."""
        tallies = {direction: dev.loss(network) for direction, dev in self._sets.items()}
        if any(tally.diverged for tally in tallies.values()):
            return dict.fromkeys(("loss", "perplexity", "accuracy"), math.inf)
        return _with_means({direction: tally.means() for direction, tally in tallies.items()})

    def translate(self, model: TranslationModel) -> dict[Direction, list[str]]:
        return {direction: dev.translate(model) for direction, dev in self._sets.items()}

    def translations(self, model: TranslationModel) -> dict[Direction, list[Translation]]:
        return {direction: dev.translations(model) for direction, dev in self._sets.items()}

    def score(self, translations: Mapping[Direction, list[str]]) -> dict[Direction, list[Score]]:
        return {d: self._sets[d].score(lines) for d, lines in translations.items()}

    def means(self, scores: Mapping[Direction, list[Score]]) -> dict[str, float]:
        return _with_means({d: {s.metric: s.score for s in found} for d, found in scores.items()})

    def measure(self, model: TranslationModel) -> dict[str, float]:
        return self.loss(model.network) | self.means(self.score(self.translate(model)))


def _with_means(figures: dict[Direction, dict[str, float]]) -> dict[str, float]:
    first, *others = figures.values()
    if not others:
        return first
    means = {name: fmean(own[name] for own in figures.values()) for name in first}
    return means | {f"{d}/{name}": own[name] for d, own in figures.items() for name in own}
