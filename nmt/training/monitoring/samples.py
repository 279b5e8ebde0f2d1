"""Translating a few dev sentences during training, to show them with their attention."""

import logging

from nmt.data.batch import Example
from nmt.decoding.forced import attention_of
from nmt.decoding.search import Search
from nmt.models.folder import TranslationModel
from nmt.settings.cadence import Cadence
from nmt.text.codec import Codec
from nmt.text.subwords import WORD_START
from nmt.text.tokenizers import JOINER
from nmt.text.vocabulary import EOS
from nmt.tracking.journal import Journal
from nmt.training.distributed.shards import gathered
from nmt.training.loop import Observer, Trainer, Update

log = logging.getLogger(__name__)

_MAX_SUBWORDS = 60  # a larger attention plot would not be legible


class Samples(Observer):
    """Records translations of a few dev sentences in the journal, with their attention.

    The search is greedy, so it draws no random numbers and does not affect training.
    """

    def __init__(
        self,
        model: TranslationModel,
        pairs: list[tuple[str, str]],
        every: Cadence,
        journal: Journal,
        precision: str,
    ) -> None:
        self._model, self._pairs, self._every, self._journal = model, pairs, every, journal
        self._precision, self._step = precision, 0

    def on_update(self, trainer: Trainer, update: Update) -> None:
        if update.is_due(self._every):
            self._show(trainer)

    def on_end(self, trainer: Trainer) -> None:
        if self._every != "off" and trainer.progress.step != self._step:
            self._show(trainer)

    def _show(self, trainer: Trainer) -> None:
        self._step = trainer.progress.step
        try:
            with gathered(trainer.network):
                if trainer.workers.is_first:
                    self._record(trainer.progress.step)
        except Exception as error:  # a failed sample must not stop the training
            log.warning(
                "The sample translations at step %d failed: %r", trainer.progress.step, error
            )

    def _record(self, step: int) -> None:
        network, text = self._model.network.eval(), self._model.text
        sources = [text.encode_pair(*pair)[0][:_MAX_SUBWORDS] for pair in self._pairs]
        banned, decoding = text.target.never_output, self._model.decoding
        search = Search([network], [1.0], banned, decoding, seed=0, precision=self._precision)
        found = search({i: [ids] for i, ids in enumerate(sources)}, 1)
        examples = [Example(ids, found[i][0].ids[:_MAX_SUBWORDS]) for i, ids in enumerate(sources)]
        attention = attention_of(network, examples, self._precision)
        for i, (source, output, _) in enumerate(examples):
            self._journal.write(
                "sample",
                step=step,
                number=i + 1,
                source=_shown(text.source, [*source]),
                output=_shown(text.target, [*output]),
                source_text=text.source.decode(source),
                reference_text=self._pairs[i][1],
                output_text=text.target.decode(output),
                attention=attention[i].double().round(decimals=2).tolist() if attention else None,
            )


def _shown(codec: Codec, ids: list[int]) -> list[str]:
    """Subwords as labels for an attention plot, with a dot before those that continue a word."""
    tokens = [codec.vocabulary.tokens[i].replace(JOINER, "") for i in (*ids, EOS)]
    return [
        t[1:] if t.startswith(WORD_START) else t if t.startswith("<") else f"·{t}" for t in tokens
    ]
