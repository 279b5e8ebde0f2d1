"""Reducing the learning rate when the validation loss stops falling."""

import math
from typing import Any

from nmt.settings.training import Plateau
from nmt.training.loop import Observer, Trainer, Update
from nmt.training.monitoring.validation import Validator
from nmt.training.optimization.schedules import Schedule


class ReduceOnPlateau(Observer):
    """Lowers the learning rate, through `Schedule.scale`, when the validation loss stops falling.

    It must come after the validator among the observers, since it reads the validator's loss.
    """

    def __init__(self, settings: Plateau, schedule: Schedule, validator: Validator) -> None:
        self._settings, self._schedule, self._validator = settings, schedule, validator
        self._best, self._bad_validations = math.inf, 0

    def on_update(self, trainer: Trainer, update: Update) -> None:
        if scores := self._validator.history.get(update.step):
            improved = scores["loss"] < self._best - self._settings.margin
            self._best = scores["loss"] if improved else self._best
            self._bad_validations = 0 if improved else self._bad_validations + 1
            if self._bad_validations > self._settings.patience:
                self._schedule.scale *= self._settings.factor
                self._bad_validations = 0

    def state_dict(self) -> dict[str, Any]:
        return {
            "best": self._best,
            "failures": self._bad_validations,
            "shrinkage": self._schedule.scale,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._best, self._bad_validations = state["best"], state["failures"]
        self._schedule.scale = state["shrinkage"]
