"""Computing the ticks, lines and markers of a learning-curve chart, in SVG pixels."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

Points = list[tuple[float, float]]

_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 440, 30, 230
_MAX_POINTS = 100  # per line, which is about one for every four pixels


@dataclass(frozen=True)
class Line:
    system: str
    points: Points
    markers: Points
    """Where to draw the system's symbol. Lines get different positions, to avoid overlaps."""
    covered_by: int
    """The number of identical lines drawn over this one, which is widened to stay visible."""

    @property
    def width(self) -> int:
        return 2 + 3 * min(self.covered_by, 3)

    @property
    def marker_size(self) -> int:
        """The symbol's scale. If one-point lines coincide, the symbols underneath are larger."""
        return 1 + min(self.covered_by, 3) if len(self.points) == 1 else 1


@dataclass(frozen=True)
class Chart:
    x_label: str
    y_label: str
    curves: list[tuple[str, Points]]
    """The system's name and the points, for each seed of each system."""
    ceiling: float = math.inf
    """The highest possible value, beyond which the axis does not go."""

    @cached_property
    def x_ticks(self) -> list[float]:
        return _ticks(0, max(x for _, points in self.curves for x, _ in points), math.inf)

    @cached_property
    def y_ticks(self) -> list[float]:
        values = [y for _, points in self.curves for _, y in points]
        return _ticks(min(values), max(values), self.ceiling)

    def x(self, value: float) -> float:
        return _scaled(value, self.x_ticks, _LEFT, _RIGHT)

    def y(self, value: float) -> float:
        return _scaled(value, self.y_ticks, _BOTTOM, _TOP)

    def lines(self) -> Iterator[Line]:
        drawn = [tuple((self.x(x), self.y(y)) for x, y in _thinned(p)) for _, p in self.curves]
        still_to_draw, count = Counter(drawn), len(drawn)
        markers = 3 if count <= 5 else 1
        for rank, ((system, _), points) in enumerate(zip(self.curves, drawn, strict=True)):
            still_to_draw[points] -= 1
            xs, ys = zip(*points, strict=True)
            places = np.linspace(xs[0], xs[-1], count * markers + 1)[rank + 1 :: count]
            symbols = [(round(x, 1), round(np.interp(x, xs, ys), 1)) for x in places]
            yield Line(system, list(points), symbols, still_to_draw[points])


def _ticks(low: float, high: float, ceiling: float) -> list[float]:
    """A few round numbers that span the range."""
    high = min(high, ceiling)  # a perfect BLEU is 100.00000000000004
    low = min(low, high)
    rough = (high - low) / 5 if high - low > 1e-6 else abs(high) / 10 or 1
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
    if first == last:
        first, last = (first - 1, last) if first > 0 else (first, last + 1)
    return [round(i * step, 9) for i in range(first, last + 1)]


def _scaled(value: float, ticks: list[float], start: int, end: int) -> float:
    return round(start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)


def _thinned(points: Points) -> Points:
    """Downsample a long curve to evenly spaced points, plus its maximum and minimum."""
    values = [y for _, y in points]
    spaced = np.linspace(0, len(points) - 1, _MAX_POINTS).round().astype(int)
    return [points[i] for i in np.union1d(spaced, [np.argmin(values), np.argmax(values)])]
