"""Online back-translation: one model trains both directions, and back-translates for itself."""

import numpy as np

from nmt.data.batch import Example
from nmt.data.stream import Changed, Stream
from nmt.decoding.search import Search
from nmt.direction import SIDES
from nmt.models.folder import TranslationModel
from nmt.settings.decoding import Decoding
from nmt.settings.methods import OnlineBacktranslation
from nmt.text.vocabulary import BACKTRANSLATED
from nmt.training.methods import InstallOrder
from nmt.training.methods.bidirectional import add_opposite
from nmt.training.methods.monolingual import copy_stream, model_writing
from nmt.training.monitoring.validation import Monitor
from nmt.training.setup.assembly import Assembly
from nmt.training.update.objectives import predicting
from nmt.training.update.tasks import Task

INSTALL_ORDER = InstallOrder.STREAMS
_AFTER = 0.15  # the share of the run before back-translation starts, unless `after` is set
# The length limit is tight, because an early model repeats itself until it reaches the limit.
_SEARCH = Decoding(method="greedy", max_length_ratio=1.5, max_length_margin=3)


def install(parts: Assembly, settings: OnlineBacktranslation) -> None:
    add_opposite(parts)
    span = (_AFTER if settings.after is None else settings.after, 1.0)
    precision = parts.spec.training.precision
    for side in SIDES:
        name = f"online_backtranslation.{side}"
        if folders := parts.spec.monolingual.get(name):
            lines = copy_stream(parts, name, folders, side, settings.ratio)
            stream = Backtranslated(lines, model_writing(parts, side), settings.tag, precision)
            parts.tasks[name] = Task(stream, parts.cross_entropy, settings.weight, span)
    dev = parts.dev_sets([parts.spec.dev[0].opposite()])
    parts.observers["reverse"] = Monitor(
        "reverse", parts.model, dev, parts.recipe.validate_every, parts.journal
    )


class Backtranslated(Changed):
    """Monolingual lines as targets, with the model's current translations as their sources."""

    def __init__(
        self, lines: Stream, learner: TranslationModel, tagged: bool, precision: str
    ) -> None:
        """`learner` is the model in training, set to translate into the language of `lines`.

        The same network, set to the opposite direction, back-translates the lines.
        """
        super().__init__(lines)
        self._network, self._back = learner.network, learner.opposite().text
        self._tags = [*learner.text.tags, BACKTRANSLATED] if tagged else [*learner.text.tags]
        self._search = Search(
            [self._network],
            [1.0],
            self._back.target.never_output,
            _SEARCH,
            seed=0,
            precision=precision,
        )

    def examples(self, rank: int, workers: int) -> list[Example]:
        real = self.stream.examples(rank, workers)
        sources = {
            i: [[*self._back.tags, *np.asarray(e.source).tolist()]] for i, e in enumerate(real)
        }
        with predicting(self._network):
            found = self._search(sources, 1)
        synthetic = (self._back.target.in_reading_order(found[i][0].ids) for i in sources)
        return [e._replace(source=self._tags + ids) for e, ids in zip(real, synthetic, strict=True)]
