"""Phases: parts of a training that give different loss weights to its data streams."""

from pydantic import Field

from nmt.settings.section import Count, NonNegative, Positive, Section, Share


class Phase(Section):
    """A list of phases, which run in order. Each gives its own loss weights to the streams. A
    stream is a source of mini-batches: the parallel data, or data that a method adds. Every phase
    but the last needs its length, as one of `steps`, `epochs` and `share`."""

    steps: Count | None = None
    """The phase's length in steps."""
    epochs: Positive | None = None
    """The phase's length in passes over the parallel data."""
    share: Share | None = None
    """The phase's length as a fraction of the whole training."""
    weights: dict[str, NonNegative] = Field(default_factory=dict)
    """Loss weights by stream name: `parallel`, `swapped`, `online_backtranslation`, `denoising`,
    `reinforce`, or a single stream such as `denoising.monolingual.target`. A stream that is not
    listed keeps its usual weight."""

    @property
    def lengths(self) -> list[float]:
        return [length for length in (self.steps, self.epochs, self.share) if length]

    def weight(self, stream: str, own: float) -> float:
        """The loss weight of `stream` in this phase, or `own` if the phase does not set one.

        If several keys of `weights` match the stream, the longest is used.
        """
        given = max((group for group in self.weights if is_in(stream, group)), key=len, default="")
        return self.weights.get(given, own)


def check_phases(phases: list[Phase], streams: list[str], has_plugins: bool) -> None:
    """Raise `ValueError` if the phases' lengths are faulty, or they name unknown streams."""
    if sum(phase.share or 0 for phase in phases) >= 1:
        raise ValueError(
            "the `share` values of the phases leave none for the last phase. Make their sum "
            "less than 1"
        )
    for number, phase in enumerate(phases, 1):
        if len(phase.lengths) != (1 if number < len(phases) else 0):
            raise ValueError(
                "each phase but the last needs one of `steps`, `epochs` and `share`. The "
                "last runs to the end of training, and takes none of them"
            )
        if has_plugins:  # a plugin's streams are unknown until training starts
            continue
        for group in phase.weights:
            if not any(is_in(name, group) for name in streams):
                raise ValueError(
                    f"phase {number} has a weight for {group!r}, but the streams are: "
                    f"{', '.join(streams)}"
                )
        if not any(phase.weight(name, 1.0) for name in streams):
            raise ValueError(
                f"no stream has a weight in phase {number}. Give at least one a weight above 0"
            )


def is_in(stream: str, group: str) -> bool:
    """Whether `group` is the stream's name, or a dotted prefix of it such as `denoising`."""
    return f"{stream}.".startswith(f"{group}.")
