"""The geometry of a page's plots. The templates draw them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

LEFT, RIGHT, TOP, BOTTOM = 56, 500, 12, 252  # pixels


class Point(NamedTuple):
    series: str
    x: float
    y: float
    low: float
    high: float


class Mark(NamedTuple):
    point: Point
    style: int  # the number of its series, which picks a shape and a colour
    x: float
    y: float
    low: float
    high: float


class Plot(NamedTuple):
    series: list[str]
    marks: list[Mark]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def _ticks(low: float, high: float) -> list[float]:
    """Return round numbers that span the range, and zero."""
    low, high = min(low, 0), max(high, 0)
    rough = (high - low) / 5 or 0.2
    step = min(size for factor in (1, 2, 5, 10) if (size := factor * 10 ** math.floor(math.log10(rough))) >= rough)
    first = math.floor(low / step + 1e-9)
    return [step * i for i in range(first, max(first + 1, math.ceil(high / step - 1e-9)) + 1)]


def plot(points: Sequence[Point]) -> Plot:
    """Place points with vertical intervals. Those at about one x are nudged apart, so that none is hidden."""
    series = list(dict.fromkeys(point.series for point in points))
    xs = _ticks(0, 1.05 * max(point.x for point in points))
    ys = _ticks(min(point.low for point in points), max(point.high for point in points))

    def across(x: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * x / xs[-1], 1)

    def down(y: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (y - ys[0]) / (ys[-1] - ys[0]), 1)

    marks = []
    for point in points:
        together = [other for other in points if abs(across(other.x) - across(point.x)) < 8]
        nudge = 10 * (together.index(point) - (len(together) - 1) / 2)
        marks.append(Mark(point, series.index(point.series), across(point.x) + nudge, *map(down, point[2:])))
    return Plot(series, marks, [(across(x), f"{x:g}") for x in xs], [(down(y), f"{y:g}") for y in ys])
