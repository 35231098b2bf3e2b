"""The charts of a search. ``axis`` is a field of its sweeps: "number" or "seconds"."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine import Diagram, Solution
from engine.analysis import summary
from engine.arrays import Floats
from engine.model.total import total_of
from engine.narration.chart import Area, Axis, Chart, Dot, Line, Palette, faint
from engine.options import METHODS, Method
from engine.solvers.records import Sweep
from engine.wording import amount
from meugui.solving.runs import METHOD_NAMES, Run

_MOST_POINTS = 250
_EARLIEST = 1e-5  # seconds; stands for 0 on the logarithmic axis
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class _Logarithmic(Axis):
    """Its places are logarithms, and it reads out the numbers themselves."""

    zero: float = -math.inf  # the place that stands for 0

    def datum(self, place: float) -> float:
        return 0.0 if place <= self.zero else float(10.0**place)

    def text(self, value: float, error: float = 0) -> str:
        number = self.datum(value)
        return duration(number) if self.units else amount(number, digits=3)


def is_gridded(run: Run) -> bool:
    """A continuous model takes one step for each grid, and has an error in place of a residual."""
    return run.history[-1].error is not None


def values(
    runs: Sequence[Run], diagram: Diagram, axis: str, theme: Palette, brief: bool = False
) -> Chart:
    """The best value and the bound, with a legend that says what each curve means."""
    total, latest, alone = total_of(diagram), runs[-1], len(runs) == 1
    bests = [total.sign * _series(run.history, "best") for run in runs]
    bounds = [total.sign * _series(run.history, "upper_bound") for run in runs]
    errors = _series(latest.history, "error")
    low, high = bests[-1] - errors, bests[-1] + errors
    title = "" if brief else summary.value_name(diagram)
    chart = Chart(_across(runs, axis), _settled(title, total.units, [*bests, *bounds, low, high]))
    x, own = _series(latest.history, axis), _colour(latest, theme)
    if not alone:
        for run, best in zip(runs, bests, strict=True):
            name = f"{run.number}. {run.label}"
            _add(chart, _series(run.history, axis), best, _colour(run, theme), name)
    elif is_gridded(latest):
        _add(chart, x, bests[0], own, "Value", "on each finer grid")
    else:
        if not brief:
            current = total.sign * _series(latest.history, "value")
            _add(chart, x, current, faint(own, theme), "Current", "the strategy being tried", 1)
        _add(chart, x, bests[0], own, "Best so far", "the best one found")
    if is_gridded(latest):
        chart.areas.append(Area([*_points(x, low), *_points(x, high)[::-1]], own))
        chart.legend.append(("■", faint(own, theme, 0.25), "Error: how far off it may be"))
    for run, bound in zip(runs, bounds, strict=True):
        if points := _points(_series(run.history, axis), bound):
            ink = theme.muted if alone else _colour(run, theme)
            chart.lines.append(Line(points, ink, dashed=True, name=total.bound_name))
    if any(line.dashed for line in chart.lines):
        chart.legend.append(("┅", theme.muted, f"{total.bound_name}: none is better"))
    return chart


def residuals(runs: Sequence[Run], axis: str, theme: Palette) -> Chart:
    """On a logarithmic axis, with a place for 0 below the smallest."""
    field = "error" if is_gridded(runs[-1]) else "residual"
    runs = [_having(field, run) for run in runs]
    with np.errstate(divide="ignore"):
        logs = [np.log10(_series(run.history, field)) for run in runs]
    finite = [value for value in np.concatenate(logs) if np.isfinite(value)] or [0]
    powers = _decades(min(finite), max(*finite, 0 if field == "residual" else finite[0]), most=3)
    ticks = [(float(n), f"10{str(n).translate(_SUPERSCRIPTS)}" if n else "1") for n in powers]
    foot, zero = min(powers[-1], *finite), -math.inf
    if field == "residual" or any(np.isneginf(each).any() for each in logs):
        foot = zero = min(powers[-1] + powers.step, min(finite) - 1)
        ticks.append((foot, "0"))
    up = _Logarithmic(field.capitalize(), foot - 0.3, powers[0] + 0.3, ticks[::-1], zero=zero)
    chart = Chart(_across(runs, axis), up)
    for run, log in zip(runs, logs, strict=True):
        x, colour = _series(run.history, axis), _colour(run, theme)
        _add(chart, x, np.maximum(log, foot), colour, run.label)
    chart.legend.clear()  # the chart of values has it
    return chart


def temperatures(runs: Sequence[Run], axis: str, theme: Palette) -> Chart:
    runs = [_having("temperature", run) for run in runs]
    found = [_series(run.history, "temperature") for run in runs]
    highest = float(np.nanmax([*np.concatenate(found), 0])) or 1
    chart = Chart(_across(runs, axis), Axis.numbers("Temperature", 0, highest))
    for run, each in zip(runs, found, strict=True):
        _add(chart, _series(run.history, axis), each, _colour(run, theme), run.label)
    chart.legend.clear()  # the chart of values has it
    return chart


def methods(solutions: Mapping[Method, Solution], diagram: Diagram, theme: Palette) -> Chart:
    """The best value so far of each method, against the logarithm of time."""
    total, logs, bests = total_of(diagram), [], []
    for solution in solutions.values():
        # The last point is the value of the strategy itself, not a running estimate.
        seconds = np.append(_series(solution.history, "seconds"), solution.seconds)
        logs.append(np.log10(np.maximum(seconds, _EARLIEST)))
        bests.append(total.sign * np.append(_series(solution.history, "best"), solution.value))
    first = min(each[0] for each in logs)
    powers = _decades(first, max(each[-1] for each in logs), most=5)
    ticks = [(float(power), duration(10.0**power)) for power in reversed(powers)]
    across = _Logarithmic("Time", min(powers[-1], first) - 0.2, powers[0] + 0.2, ticks, "s")
    chart = Chart(across, _settled(summary.value_name(diagram), total.units, bests))
    for method, x, y in zip(solutions, logs, bests, strict=True):
        colour, name = method_colour(method, theme), METHOD_NAMES[method]
        _add(chart, x, y, colour, name)
        chart.dots.append(Dot(x[-1], y[-1], colour, "", theme.text, name=name))
    return chart


def method_colour(method: Method, theme: Palette) -> str:
    return theme.series[METHODS.index(method) % len(theme.series)]


def duration(seconds: float) -> str:
    return amount(seconds, "s", 3) if seconds >= 0.9995 else amount(1000 * seconds, "ms", 3)


def _colour(run: Run, theme: Palette) -> str:
    """A run keeps it as others come and go."""
    return theme.series[(run.number - 1) % len(theme.series)]


def _having(field: str, run: Run) -> Run:
    """Only its steps with this field, or a long proof would crowd out the few sweeps."""
    steps = tuple(step for step in run.history if not math.isnan(getattr(step, field) or 0))
    return replace(run, history=steps or run.history[-1:])


def _series(history: tuple[Sweep, ...], field: str) -> Floats:
    """One field of evenly thinned sweeps, with the first and the last; NaN where it is unknown."""
    kept = np.linspace(0, len(history) - 1, min(len(history), _MOST_POINTS)).round().astype(int)
    found = np.array([getattr(history[index], field) for index in kept], dtype=np.float64)
    return np.where(np.isfinite(found), found, np.nan)


def _points(x: Floats, y: Floats) -> list[tuple[float, float]]:
    known = np.isfinite(y)
    return list(zip(x[known].tolist(), y[known].tolist(), strict=True))


def _add(
    chart: Chart, x: Floats, y: Floats, colour: str, name: str, meaning: str = "", width: int = 2
) -> None:
    if points := _points(x, y):
        chart.lines.append(Line(points, colour, width, name=name))
        chart.legend.append(("━", colour, f"{name}: {meaning}" if meaning else name))
        if len(points) == 1:  # a line through it would show nothing
            chart.dots.append(Dot(*points[0], colour, "", colour, name=name))


def _across(runs: Sequence[Run], axis: str) -> Axis:
    end = max(getattr(run.history[-1], axis) for run in runs)
    if axis == "seconds":
        return Axis.numbers("Seconds", 0, end, room=(0, 0.03))
    across = Axis.numbers("Grid" if is_gridded(runs[-1]) else "Sweep", 1, max(end, 2))
    across.ticks[:] = [(at, f"{at:,.0f}") for at, _ in across.ticks if abs(at - round(at)) < 1e-9]
    return across


def _settled(title: str, units: str, curves: Sequence[Floats]) -> Axis:
    """Scaled to where the curves end up; a wild start would flatten all that follows."""
    known = [each for curve in curves if len(each := curve[~np.isnan(curve)])] or [np.zeros(1)]
    whole = np.concatenate(known)
    settled = np.concatenate([each[len(each) // 2 :] for each in known])
    low, high = whole.min(), whole.max()
    rounding = 1e-9 * max(abs(low), abs(high))
    if (spread := np.ptp(settled)) > rounding:
        low, high = max(low, settled.min() - 2 * spread), min(high, settled.max() + 2 * spread)
    elif high - low <= rounding:
        high = low
    return Axis.numbers(title, float(low), float(high), (0.08, 0.08), units)


def _decades(low: float, high: float, most: int) -> range:
    """A few whole exponents that span these logarithms, from the largest down."""
    first, last = math.floor(low), math.ceil(high)
    return range(last, first - 1, -((last - first) // most + 1))
