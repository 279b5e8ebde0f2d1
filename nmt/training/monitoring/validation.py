"""Validating during training, and keeping the weights of the latest and the best steps."""

import math
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from nmt.metrics import HEADINGS
from nmt.models.folder import TranslationModel
from nmt.models.weights import average_weights, save_weights
from nmt.scoring.scorer import sort_key
from nmt.settings.cadence import Cadence
from nmt.settings.validation import Checkpoints, Validation
from nmt.storage import replacing
from nmt.tracking.journal import Journal
from nmt.training.distributed.shards import gathered
from nmt.training.loop import Diverged, Observer, Trainer, Update
from nmt.training.monitoring.evaluation import DevSets
from nmt.training.state_folder import StateFolder

History = dict[int, dict[str, float]]
"""The validation metrics of each step."""


def ranked(history: History, metric: str) -> list[int]:
    """The steps at which this metric was measured, the best first."""
    scored = (step for step in history if metric in history[step])
    return sorted(scored, key=lambda step: sort_key(metric, history[step]), reverse=True)


@dataclass
class Validator(Observer):
    """Validates the model, saves the weights that may be selected, and tracks early stopping."""

    model: TranslationModel
    dev: DevSets
    every: Cadence
    settings: Validation
    keep: Checkpoints
    folder: StateFolder
    journal: Journal
    history: History = field(default_factory=dict)
    # For each step, the scores of the average of the last `validation.average_last` saved weights.
    _averages: History = field(default_factory=dict)
    _offered: list[int] = field(default_factory=list)  # the steps that `keep_last` chooses from
    # Early stopping ignores validations up to this step, the last one before the final phase.
    _waited: int = 0

    def candidates(self) -> dict[str, list[int]]:
        """The steps whose weights may become the final model, by kind, such as `last` or `best`.

        `last` lists the newest step first, and `best` the best one. `best_METRIC` has the best step
        by another metric, and `best_average_METRIC` the steps whose average scored best.
        """
        main = self.settings.metric
        latest = None if self.keep.keep_last == "all" else self.keep.keep_last
        found = {
            "last": self._offered[::-1][:latest],
            "best": ranked(self.history, main)[: self.keep.keep_best],
        }
        for metric in (*self.dev.first.score.metrics, "loss"):
            if metric != main:
                found[f"best_{metric}"] = ranked(self.history, metric)[:1]
            for step in ranked(self._averages, metric)[:1]:
                found[f"best_average_{metric}"] = self._latest_at(step)
        return found

    def kept(self) -> set[int]:
        """The steps whose weights must be kept, because a candidate uses them."""
        return {step for steps in self.candidates().values() for step in steps}

    def on_start(self, trainer: Trainer) -> None:
        # Step 0 is recorded only for the curve. The untrained model is never a candidate.
        with gathered(trainer.network):
            self._record("", self.dev.loss(trainer.network), step=0)

    def on_update(self, trainer: Trainer, update: Update) -> None:
        decodes = update.is_due(self.every)
        offers = update.is_due(self.keep.keep_every or self.every)
        if decodes or offers or update.is_due(self.settings.loss_every or "off"):
            with gathered(trainer.network):
                self._validate(trainer, decodes, offers)

    def on_end(self, trainer: Trainer) -> None:
        step = trainer.progress.step
        decoded = not self.dev.first.score.metrics.keys().isdisjoint(self.history.get(step, ()))
        if not decoded or step not in self._offered:
            with gathered(trainer.network):
                self._validate(trainer, not decoded, step not in self._offered)

    def state_dict(self) -> dict[str, Any]:
        # These attribute names are stored in checkpoints, so they must not change.
        return {
            name: getattr(self, name) for name in ("history", "_averages", "_offered", "_waited")
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def _validate(self, trainer: Trainer, decodes: bool, offers: bool) -> None:
        trainer.check()
        progress, step = trainer.progress, trainer.progress.step
        if step not in self.history:
            if math.isinf((losses := self.dev.loss(trainer.network))["loss"]):
                raise Diverged(step)
            self.history[step] = losses
        scores = self.history[step]
        translations = self.dev.translate(self.model) if decodes else {}
        scores |= self.dev.means(self.dev.score(translations)) if decodes else {}
        if offers:
            self._offered.append(step)
        if trainer.workers.is_first and step in self.kept():
            save_weights(trainer.network.state_dict(), self.folder.weights(step))
        if trainer.workers.is_first and decodes:
            with replacing(self.folder.translation(step)) as draft:
                lines = chain.from_iterable(translations.values())
                draft.write_text("".join(f"{line}\n" for line in lines), "utf-8")
        if decodes and self.settings.average_last and self._offered:
            self._score_average(trainer)

        if not trainer.tasks.are_final(progress):
            self._waited = step
        ranking = ranked(self.history, self.settings.metric)
        stall = sum(other > max(ranking[0], self._waited) for other in ranking)
        progress.longest_stall = max(progress.longest_stall, stall)
        metrics = [name for name in scores if name in (*HEADINGS, "loss")]
        best = {f"best_{m}": self.history[ranked(self.history, m)[0]][m] for m in metrics}
        self._record("", scores | best, step)
        shown = "".join(f"{HEADINGS[m]} {scores[m]:.2f}, " for m in metrics if m != "loss")
        remark = " (best so far)" if ranking[:1] == [step] else ""
        self.journal.notice(
            f"step {step:,}: dev {shown}perplexity {scores['perplexity']:.2f}{remark}"
        )

    def _score_average(self, trainer: Trainer) -> None:
        """Validate the average of the latest saved weights."""
        step, workers = trainer.progress.step, trainer.workers
        files = [*map(self.folder.weights, self._latest_at(step))]
        network = deepcopy(self.model.network)
        if workers.is_first:
            network.load_state_dict(average_weights(files))
        workers.broadcast_(network.state_dict().values())
        self._averages[step] = self.dev.measure(replace(self.model, network=network))
        self._record("average/", self._averages[step], step)

    def _latest_at(self, step: int) -> list[int]:
        earlier = [other for other in self._offered if other <= step]
        return earlier[-(self.settings.average_last or 1) :]

    def _record(self, prefix: str, scores: dict[str, float], step: int) -> None:
        self.journal.metrics({f"validation/{prefix}{name}": v for name, v in scores.items()}, step)


@dataclass
class Monitor(Observer):
    """Records validation curves on an extra set or direction.

    They do not affect model selection.
    """

    name: str
    model: TranslationModel
    dev: DevSets
    every: Cadence
    journal: Journal
    _step: int = 0

    def on_update(self, trainer: Trainer, update: Update) -> None:
        if update.is_due(self.every):
            self.on_end(trainer)

    def on_end(self, trainer: Trainer) -> None:
        if self._step != (step := trainer.progress.step):
            trainer.check()
            with gathered(trainer.network):
                scores, self._step = self.dev.measure(self.model), step
            self.journal.metrics(
                {f"validation/{self.name}/{k}": v for k, v in scores.items()}, step
            )
