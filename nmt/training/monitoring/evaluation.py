"""A model's loss and translations on a dev set, shared out among the workers."""

import numpy as np
import torch

from nmt.corpus.stored import StoredCorpus
from nmt.data.batch import batches
from nmt.data.binarized import Sentences
from nmt.data.pairs import Corpus, Pairs
from nmt.decoding.forced import MAX_SUBWORDS
from nmt.decoding.translator import Translator
from nmt.errors import UserError
from nmt.hardware import unless_out_of_memory
from nmt.models.folder import TranslationModel
from nmt.models.interface import Seq2Seq
from nmt.precision import mixed_precision
from nmt.scoring.metrics import Scorer
from nmt.settings.decoding import Scoring
from nmt.text.pipeline import TextPipeline
from nmt.training.distributed.workers import Workers
from nmt.training.update.objectives import CrossEntropy, Tally


class DevSet:
    """A validation set. All workers must call its methods together, and all get the result."""

    def __init__(
        self,
        corpus: StoredCorpus,
        reverse: bool,
        text: TextPipeline,
        scoring: Scoring,
        workers: Workers,
        batch_tokens: int = 4096,
        precision: str = "auto",
    ) -> None:
        self._precision = precision
        sources, references = corpus.sources(reverse), corpus.references(reverse)
        self.score = Scorer(references, text.target.language, scoring)
        self._workers, self._batch_tokens, self._lines = workers, batch_tokens, len(sources)
        self.pairs = [pair for pair in zip(sources, references[0], strict=True) if pair[0]]

        share = slice(workers.rank, None, workers.size)
        self._sources = sources[share]
        pairs = [text.encode_pair(*pair) for pair in self.pairs[share]]
        source, target = (
            Sentences.of([ids[side][:MAX_SUBWORDS] for ids in pairs]) for side in (0, 1)
        )
        self._pairs = Pairs([Corpus(source, target)])

    def loss(self, network: Seq2Seq) -> Tally:
        """Unsmoothed cross-entropy against the first reference."""
        network.eval()
        while (share := unless_out_of_memory(self._share_of_loss, network)) is None:
            if self._batch_tokens == 1:
                raise UserError("One dev sentence does not fit in memory. Ask for more memory.")
            self._batch_tokens //= 2
        return sum(self._workers.gather(share), Tally())

    def translate(self, model: TranslationModel) -> list[str]:
        model.network.eval()
        translator = Translator(model, precision=self._precision)
        shares = self._workers.gather(translator.translate(self._sources))
        return [shares[i % len(shares)][i // len(shares)] for i in range(self._lines)]

    def measure(self, model: TranslationModel) -> dict[str, float]:
        decoded = self.score(self.translate(model))
        return self.loss(model.network).means() | {score.metric: score.score for score in decoded}

    @torch.no_grad()
    def _share_of_loss(self, network: Seq2Seq) -> Tally:
        device, total = self._workers.device, Tally()
        examples = self._pairs.examples(self._pairs.by_length(np.arange(len(self._pairs))))
        with mixed_precision(device, self._precision):
            for batch in batches(examples, self._batch_tokens):
                total += Tally(*CrossEntropy()(network, batch.to(device))[1].tolist())
        return total
