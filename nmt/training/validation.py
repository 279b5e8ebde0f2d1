"""Scoring on dev during training, and keeping the weights that deserve it."""

from typing import Any

from nmt.models.folder import TranslationModel
from nmt.models.weights import save_weights
from nmt.scoring.metrics import merit
from nmt.settings.decoding import HEADINGS
from nmt.settings.training import Checkpoints
from nmt.tracking.journal import Journal
from nmt.training.evaluation import DevSet
from nmt.training.loop import Diverged, Observer, Trainer, Update
from nmt.training.state_folder import StateFolder


class Validator(Observer):
    def __init__(
        self,
        model: TranslationModel,
        dev: DevSet,
        every: int,
        metric: str,
        keep: Checkpoints,
        folder: StateFolder,
        journal: Journal,
    ) -> None:
        self._model, self._dev, self._every, self._metric = model, dev, every, metric
        self._keep, self._folder, self._journal = keep, folder, journal
        self._history: dict[int, dict[str, float]] = {}  # scores by step

    @property
    def last(self) -> list[int]:
        """Steps of the latest weights that are kept, the newest first."""
        return sorted(self._history, reverse=True)[: self._keep.keep_last]

    @property
    def best(self) -> list[int]:
        """Steps of the best weights that are kept, the best first."""
        history = self._history
        ranked = sorted(history, key=lambda step: merit(self._metric, history[step]), reverse=True)
        return ranked[: self._keep.keep_best]

    def kept(self) -> set[int]:
        return {*self.last, *self.best}

    def on_start(self, trainer: Trainer) -> None:
        # For the curve only: an untrained model is no candidate.
        self._record(self._dev.loss(trainer.network).means(), step=0)

    def on_update(self, trainer: Trainer, update: Update) -> None:
        if trainer.progress.step % self._every == 0:
            self._validate(trainer)

    def on_end(self, trainer: Trainer) -> None:
        if trainer.progress.step not in self._history:
            self._validate(trainer)

    def state_dict(self) -> dict[str, Any]:
        return {"history": self._history}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._history = state["history"]

    def _validate(self, trainer: Trainer) -> None:
        trainer.check()
        progress = trainer.progress
        tally = self._dev.loss(trainer.network)
        if tally.diverged:
            raise Diverged(progress.step)
        decoded = self._dev.score(self._dev.translate(self._model))
        scores = tally.means() | {score.metric: score.score for score in decoded}

        self._history[progress.step] = scores
        best = self.best[0]
        stall = sum(step > best for step in self._history)
        progress.longest_stall = max(progress.longest_stall, stall)
        if trainer.workers.is_first:
            save_weights(trainer.network.state_dict(), self._folder.weights(progress.step))

        self._record(
            scores | {f"best_{self._metric}": self._history[best][self._metric]}, progress.step
        )
        shown = ", ".join(f"{HEADINGS[score.metric]} {score.score:.2f}" for score in decoded)
        self._journal.notice(
            f"step {progress.step:,}: dev {shown}, "
            f"perplexity {scores['perplexity']:.2f}{'' if stall else ' (best so far)'}"
        )

    def _record(self, scores: dict[str, float], step: int) -> None:
        self._journal.metrics({f"validation/{name}": v for name, v in scores.items()}, step)
