"""The parts of a training, which methods can change before it starts."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nmt.data.augmentation import Augmenter
from nmt.data.hints import Hints, chances_of_hints
from nmt.data.mixture import Mixture
from nmt.data.orders import Order
from nmt.data.pairs import Pairs
from nmt.data.stream import PairStream, Stream, Transformed
from nmt.models.folder import TranslationModel
from nmt.models.interface import Seq2Seq
from nmt.plan.arguments.base import EvaluationText
from nmt.text.pipeline import HUGGING_FACE, TextPipeline
from nmt.tracking.journal import Journal
from nmt.training.distributed.workers import Workers
from nmt.training.loop import Observer
from nmt.training.monitoring.evaluation import DevSets
from nmt.training.setup.corpora import TrainingData
from nmt.training.setup.recipe import Recipe
from nmt.training.spec import TrainingSpec
from nmt.training.update.objectives import CrossEntropy, Term
from nmt.training.update.tasks import PARALLEL, Task


@dataclass
class Assembly:
    """A training before it starts. Methods add or replace its `tasks` and `observers`."""

    spec: TrainingSpec
    recipe: Recipe
    model: TranslationModel
    data: TrainingData
    workers: Workers
    journal: Journal
    tasks: dict[str, Task] = field(default_factory=dict)
    observers: dict[str, Observer] = field(default_factory=dict)
    parallel_pairs: PairStream = field(init=False)
    """The stream of the main task, `parallel`, before augmentation and other wrappers."""

    @property
    def network(self) -> Seq2Seq:
        return self.model.network

    @property
    def is_hugging_face(self) -> bool:
        return self.model.architecture["name"] == HUGGING_FACE

    @property
    def cross_entropy(self) -> CrossEntropy:
        return CrossEntropy(self.spec.training.label_smoothing)

    def seed(self, name: str) -> int:
        """A seed derived from the run's seed and `name`, so that each stream has its own order."""
        return (
            self.spec.seed if name == PARALLEL else self.spec.seed << 32 | zlib.crc32(name.encode())
        )

    def stream(
        self, name: str, pairs: Pairs, mixture: Mixture, order: Order | None = None
    ) -> PairStream:
        return PairStream(pairs, mixture, self.recipe.caps, self.seed(name), order)

    def parallel(self, order: Order) -> Stream:
        """Build the parallel task's stream: the training corpora in this order, augmented."""
        self.parallel_pairs = self.stream(PARALLEL, self.data.pairs, self.data.mixture, order)
        spec, text = self.spec, self.model.text
        stream = self.augmented(self.parallel_pairs, text)
        if not any(chances := chances_of_hints(spec.augmentation, text, bool(spec.for_memory))):
            return stream
        hints = Hints(self.data.pairs, text, chances, spec.training.max_length)
        return Transformed(stream, hints, self.seed("hints"))

    def augmented(self, stream: Stream, text: TextPipeline) -> Stream:
        augmenter = Augmenter(self.spec.augmentation, text, self.spec.training.max_length)
        return Transformed(stream, augmenter, self.spec.seed) if augmenter else stream

    def add_term(self, term: Term, *names: str) -> None:
        """Add a term to the cross-entropy of the named tasks, or of all tasks that have one."""
        for name, task in self.tasks.items():
            if isinstance(task.objective, CrossEntropy) and name in (names or self.tasks):
                objective = replace(task.objective, terms=[*task.objective.terms, term])
                self.tasks[name] = replace(task, objective=objective)

    def dev_sets(self, held_out: Sequence[EvaluationText]) -> DevSets:
        spec = self.spec
        scoring = spec.scoring.with_metric(spec.validation.metric)
        if not any(map(self.model.text.languages.cover, (text.direction for text in held_out))):
            scoring = scoring.for_another_language()
        how = self.workers, spec.validation.batch_tokens, spec.training.precision
        return DevSets(held_out, self.model.text, scoring, *how)
