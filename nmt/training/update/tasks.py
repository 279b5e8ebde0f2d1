"""Tasks: the losses that an update adds up, and how their weights change during a training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nmt.data.stream import Stream
from nmt.errors import UserError
from nmt.settings.phases import Phase, is_in
from nmt.training.optimization.limits import Limit, Progress
from nmt.training.update.objectives import Objective

PARALLEL = "parallel"


@dataclass(frozen=True)
class Task:
    """A stream of examples and an objective.

    An update sums the losses of one batch of each task.
    """

    stream: Stream
    objective: Objective
    weight: float = 1.0
    span: tuple[float, float] = (0.0, 1.0)
    """The fractions of the run between which the task is trained. Outside them it is off, whatever
    weight a phase gives it."""
    per_sentence: bool = False
    """Whether the loss is averaged over the update's sentences, and not over its tokens."""

    @property
    def scale(self) -> float:
        """The factor that turns a summed loss into a weighted mean over the whole update."""
        return self.weight / (self.stream.sentences if self.per_sentence else self.stream.tokens)

    def counts_at(self, fraction: float) -> bool:
        return self.span[0] <= fraction < self.span[1]


@dataclass
class Tasks:
    """A training's tasks, weighted by the current phase of `methods.phases`.

    All streams advance, even while their weight is zero. Epochs are counted on the parallel stream.
    """

    by_name: Mapping[str, Task]
    limit: Limit
    phases: Sequence[Phase] = ()
    _phase: int = field(default=0, init=False)
    # The step, epoch and fraction of the run at which the current phase began.
    _began: Sequence[float] = field(default=(0, 0, 0), init=False)

    def __post_init__(self) -> None:
        for phase in self.phases:
            for group in phase.weights:
                if not any(is_in(name, group) for name in self.by_name):
                    raise UserError(
                        f"`methods.phases` has a weight for {group!r}, but the streams are: "
                        f"{', '.join(self.by_name)}. Use one of those names."
                    )

    def current(self, progress: Progress) -> list[Task]:
        fraction = self.limit.fraction(progress)
        phase = self.phases[self._phase] if self.phases else Phase()
        tasks = [
            replace(task, weight=weight)
            for name, task in self.by_name.items()
            if task.counts_at(fraction) and (weight := phase.weight(name, task.weight))
        ]
        if not tasks:
            raise UserError(
                f"No stream has a weight in phase {self._phase + 1} of `methods.phases`. Give at "
                "least one a weight above 0."
            )
        return tasks

    def advance(self, progress: Progress) -> None:
        # Two tasks may share a stream.
        for stream in dict.fromkeys(task.stream for task in self.by_name.values()):
            stream.advance()
        progress.step, progress.epochs = progress.step + 1, self.by_name[PARALLEL].stream.epochs
        if self._phase + 1 < len(self.phases):
            phase = self.phases[self._phase]
            now = (progress.step, progress.epochs, self.limit.fraction(progress))
            spans = zip((phase.steps, phase.epochs, phase.share), self._began, now, strict=True)
            if any(length and end - start >= length - 1e-9 for length, start, end in spans):
                self._phase, self._began = self._phase + 1, now

    def are_final(self, progress: Progress) -> bool:
        """Whether the mix of tasks is final, so that early stopping may begin to count.

        The last phase must have begun, and no task may still be due to start or stop mid-run.
        """
        changes = (share for task in self.by_name.values() for share in task.span if share < 1)
        return self._phase + 1 >= len(self.phases) and self.limit.fraction(progress) >= max(changes)

    def state_dict(self) -> dict[str, Any]:
        streams = {name: task.stream.state_dict() for name, task in self.by_name.items()}
        return {"phase": self._phase, "began": list(self._began), "streams": streams}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._phase, self._began = state["phase"], state["began"]
        for name, saved in state["streams"].items():
            self.by_name[name].stream.load_state_dict(saved)
