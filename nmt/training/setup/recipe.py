"""Chooses a value for each training setting that is left at `auto`, and records the reason.

The values depend on the data and the other settings, never on the machine. The rules have numbered
editions, and an output folder keeps the edition that it began with (`nmt.plan.auto_rules`).
Changing a rule here changes results, so it needs a new edition.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from nmt.architectures import FAMILIES
from nmt.architectures.base import Preset
from nmt.data.stream import BatchLimits
from nmt.errors import UserError
from nmt.models.architectures import Architecture, with_dropout
from nmt.plan.arguments.training import FIRST_RULES, LATEST_RULES
from nmt.settings.cadence import Cadence
from nmt.settings.model import Model
from nmt.settings.phases import Phase
from nmt.settings.training import Training
from nmt.settings.validation import Validation
from nmt.training.optimization.limits import Limit
from nmt.training.optimization.schedules import Schedule

T = TypeVar("T")

# For a corpus of up to this many target tokens: the preset, tokens in a batch, and warm-up steps.
_BY_SIZE: list[tuple[float, Preset, int, int]] = [
    (5e4, "tiny", 512, 50),
    (2e5, "tiny", 1024, 100),
    (4e6, "tiny", 2048, 100),
    (3e7, "small", 8192, 500),
    (1e9, "base", 32768, 2000),
    (math.inf, "big", 32768, 4000),
]
# Up to `_COMPACT_TOKENS` real target tokens, a Transformer gets the preset `compact`. That preset
# does best with small batches, so they are limited to `_COMPACT_BATCH` tokens.
_COMPACT_TOKENS, _COMPACT_BATCH = 1e6, 1024
RATES = {
    "muon": 0.005,
    "adamw": 0.003,
    "adam": 0.003,
    "sgd": 0.3,
    "adagrad": 0.03,
    "adadelta": 2.0,
    "rmsprop": 0.002,
}
# With Muon, AdamW trains the embeddings and the other parameters that are not hidden matrices.
# These are its learning rate as a multiple of Muon's, without and with `query_key_norm`. Without
# that norm, the higher rate is faster only in the first epoch, and costs a recurrent model 3 BLEU.
_EMBEDDING_RATE, _FAST_EMBEDDING_RATE = 0.6, 3.0
_VALIDATIONS = 20  # with more epochs than this, `auto` validates only every few epochs


@dataclass(frozen=True)
class Choice:
    """The value that `auto` chose for one setting. The reason is shown in the log."""

    value: Any
    reason: str


class Recipe:
    """A training's hyperparameters, with a value chosen for each one that is left at `auto`.

    They cover the architecture, batch size, length, dropout, schedule and validation interval.
    """

    def __init__(
        self,
        real_tokens: int,
        tokens: int,
        model: Model,
        training: Training,
        validation: Validation,
        inherited: Architecture | None = None,
        pairs: int = 0,
        rules: int = LATEST_RULES,
    ) -> None:
        """`tokens` and `pairs` are an epoch's target tokens and pairs, synthetic ones included.

        The model and the batch are sized by `real_tokens` alone, so that systems with and without
        synthetic data can be compared. `inherited` is the architecture of a starting model.
        `rules` is the edition of the rules that the output folder follows.
        """
        self.choices: dict[str, Choice] = {}
        size = f"for {real_tokens:,} real target tokens"
        preset, batch, warmup = self._by_size(real_tokens)

        is_small, why = real_tokens <= _COMPACT_TOKENS, size
        if is_small and model.can_be_compact:
            preset, why = _preset_of_small_corpus(rules, preset, size)
        architecture = inherited or self._architecture(model, preset, why)
        if is_small and architecture.get("query_key_norm"):
            batch = min(batch, _COMPACT_BATCH)
        self.caps = BatchLimits(training.batch_tokens, training.batch_sentences)
        if not training.batch_sentences:
            self.caps = BatchLimits(
                self._choose("training.batch_tokens", training.batch_tokens, batch, size)
            )
        fewest = tokens / (self.caps.tokens or tokens), pairs / (self.caps.sentences or math.inf)
        self.epoch_steps = epoch_steps = math.ceil(max(fewest))

        usual_epochs = self._usual_epochs(tokens, bool(inherited))
        epochs = training.epochs
        if not (training.steps or training.minutes or training.patience):
            each = f"for {tokens:,} target tokens in each"
            epochs = self._choose("training.epochs", epochs, usual_epochs, each)
        self.limit = Limit(epochs, training.steps, training.minutes, training.patience)

        # Warm-up and dropout depend on the length of the run only if the schedule anneals to its
        # end. Any other run can be extended later, so its first steps must not depend on its limit.
        passes: float = usual_epochs
        warming = size
        if training.anneals and (epochs or training.steps):
            passes = min(epochs or math.inf, (training.steps or math.inf) / epoch_steps)
            if (fifth := math.ceil(passes * epoch_steps / 5)) < warmup:
                warmup, warming = fifth, "as a fifth of the run"
        is_compact = not inherited and (model.preset or preset) == "compact"
        overfitting = f"for {passes:.3g} passes over {tokens:,} target tokens"
        usual_dropout = Choice(_usual_dropout(passes, tokens, is_compact), overfitting)
        self.architecture = self._with_dropout(architecture, model.dropout, usual_dropout)

        rate, shape = self._peak_rate(training.optimizer, bool(inherited))
        ending = f"as the end is {'known' if training.has_length else 'unknown'}"
        self.schedule = Schedule(
            self._choose("training.schedule", training.schedule, training.schedule_name, ending),
            self._choose(
                "training.learning_rate", training.learning_rate, float(f"{rate:.3g}"), shape
            ),
            self._choose("training.warmup_steps", training.warmup_steps, warmup, warming),
            training.decay_start,
            training.decay_steps,
            training.decay_factor,
            training.min_learning_rate,
        )
        if self.schedule.floor > self.schedule.peak:
            raise UserError(
                f"`training.min_learning_rate` is above the peak rate, {self.schedule.peak:g}. "
                "Lower it, or raise `training.learning_rate`."
            )
        self.embedding_rate = self._embedding_rate(training)
        decay = 0.05 if training.optimizer in ("muon", "adamw") else 0.0
        self.weight_decay = self._choose(
            "training.weight_decay", training.weight_decay, decay, f"for {training.optimizer}"
        )
        self.validate_every: Cadence = self._choose(
            "validation.every",
            validation.every,
            min(2000, max(50, epoch_steps * math.ceil(passes / _VALIDATIONS))),
            f"for {epoch_steps:,} steps in an epoch",
        )

    def explanation(self) -> str:
        by_reason: dict[str, list[str]] = {}
        for name, choice in self.choices.items():
            by_reason.setdefault(choice.reason, []).append(f"{name}={choice.value}")
        return "; ".join(f"{', '.join(values)} {reason}" for reason, values in by_reason.items())

    @property
    def planned_steps(self) -> float:
        """About how many steps the training takes. Infinite if only time or patience limits it."""
        limit = self.limit
        return min(limit.steps or math.inf, (limit.epochs or math.inf) * self.epoch_steps)

    def out_of_reach(self, phases: Sequence[Phase]) -> list[str]:
        """Warnings about events that training ends too early to reach, such as the end of warm-up.

        Each text completes the sentence "training ends before …", and adds what to change.
        """
        steps = self.planned_steps
        lengths = (
            p.share * steps if p.share else p.steps or (p.epochs or 0) * self.epoch_steps
            for p in phases
        )
        starts = {
            "the end of its warm-up. Lower `training.warmup_steps`": self.schedule.warmup_steps - 1,
            "its rate falls. Lower `training.decay_start`": self.schedule.decay_start or 0,
            "its last phase. Shorten `methods.phases`": sum(lengths),
        }
        return [what for what, step in starts.items() if step >= steps != math.inf]

    def _by_size(self, real_tokens: int) -> tuple[Preset, int, int]:
        """The preset, the tokens in a batch, and the warm-up steps."""
        return next(row for row in _BY_SIZE if real_tokens <= row[0])[1:]

    def _usual_epochs(self, tokens: int, is_trained: bool) -> int:
        epochs = min(60, max(10, round(30 * (4e5 / tokens) ** 0.3)))
        return epochs // 3 if is_trained else epochs

    def _with_dropout(
        self, architecture: Architecture, given: float | None, usual: Choice
    ) -> Architecture:
        dropout = self._choose("model.dropout", given, usual.value, usual.reason)
        return with_dropout(architecture, dropout)

    def _peak_rate(self, optimizer: str, is_trained: bool) -> tuple[float, str]:
        """The learning rate, and the reason for it."""
        name, width = self.architecture["name"], self.architecture["width"]
        family = FAMILIES.get(name, FAMILIES["transformer"])  # for a combination
        narrowness = min(1.0, family.tuned_width / width)
        rate = RATES[optimizer] * narrowness**0.75 * (0.3 * narrowness if is_trained else 1)
        return rate, f"for {optimizer} at width {width}{', from trained weights' * is_trained}"

    def _embedding_rate(self, training: Training) -> float:
        if training.optimizer != "muon":
            return 1.0
        is_fast = self.architecture.get("query_key_norm")
        auto = _FAST_EMBEDDING_RATE if is_fast else _EMBEDDING_RATE
        reason = "for normalised queries and keys" if is_fast else "for muon"
        return self._choose("training.embedding_rate", training.embedding_rate, auto, reason)

    def _architecture(self, model: Model, preset: Preset, size: str) -> Architecture:
        preset = self._choose("model.preset", model.preset, preset, size)
        return model.options() | {
            name: self._choose(f"model.{name}", getattr(model, name), value, "from the preset")
            for name, value in model.dimensions(preset).items()
        }

    def _choose(self, name: str, given: T | None, auto: T, reason: str) -> T:
        if given is not None:
            return given
        self.choices[name] = Choice(auto, reason)
        return auto


def _preset_of_small_corpus(rules: int, earlier: Preset, reason: str) -> tuple[Preset, str]:
    """The preset for a small corpus, and the reason to log for it.

    The preset is `compact`, but an output folder under the first edition of rules keeps `earlier`.
    """
    if rules == FIRST_RULES:
        return earlier, "as the earlier release that began this output folder would"
    return "compact", reason


def _usual_dropout(passes: float, tokens: int, is_compact: bool) -> float:
    """The dropout for `passes` epochs over `tokens` target tokens. More passes overfit more."""
    if tokens > 3e7:
        return 0.1
    # `compact` has so few parameters that only a very small corpus needs the usual dropout.
    most = 0.2 if is_compact and tokens > 2e5 else 0.3
    return round(min(most, max(0.1, 0.1 + 0.07 * math.log2(passes / 6))), 2)
